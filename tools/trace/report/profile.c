// SPDX-License-Identifier: MIT
#include "profile.h"

#include <math.h>
#include <stdlib.h>

#define ROW_BITS 6
#define ROW_LENGTH (1U << ROW_BITS)

/* The first two rows are exact, and each later one has buckets twice as wide as the last. */
static size_t bucket_of(uint64_t value)
{
	const int shift = 63 - ROW_BITS - __builtin_clzll(value | ROW_LENGTH);

	return (size_t)shift * ROW_LENGTH + (size_t)(value >> shift);
}

static uint64_t middle_of(size_t bucket)
{
	const size_t shift = bucket < ROW_LENGTH ? 0 : bucket / ROW_LENGTH - 1;

	return ((uint64_t)(bucket - shift * ROW_LENGTH) << shift) + (UINT64_C(1) << shift) / 2;
}

void profile_init(struct profile *profile, bool by_thread)
{
	*profile = (struct profile){ .by_thread = by_thread };
	(void)APPEND(profile->figures);
	(void)APPEND(profile->nodes);
}

static void clear_spread(struct figures *figures)
{
	for (size_t row = 0; row < SPREAD_ROWS; row++) {
		free(figures->spread[row]);
		figures->spread[row] = NULL;
	}
	figures->spread_count = 0;
}

void profile_free(struct profile *profile)
{
	for (size_t i = 0; i < profile->figures.count; i++)
		clear_spread(&profile->figures.items[i]);
	free(profile->figures.items);
	free(profile->nodes.items);
	free(profile->by_function.slots);
	free(profile->by_path.slots);
}

uint32_t profile_figures(struct profile *profile, uint32_t function, uint32_t thread)
{
	const uint32_t owner = profile->by_thread ? thread : 0;
	const uint32_t known = map_get(&profile->by_function, function, owner);

	if (known)
		return known;
	map_set(&profile->by_function, function, owner, profile->figures.count);
	*APPEND(profile->figures) = (struct figures){ .function = function, .thread = owner };
	return (uint32_t)profile->figures.count - 1;
}

static uint32_t find_node(struct profile *profile, uint32_t parent, uint32_t function,
			  uint32_t thread)
{
	const uint64_t key = (uint64_t)thread << 32 | function;
	const uint32_t known = map_get(&profile->by_path, key, parent),
		       depth = profile->nodes.items[parent].depth;

	if (known)
		return known;
	if (depth == PATH_MAX_DEPTH) {
		profile->too_deep = true;
		return parent;
	}
	map_set(&profile->by_path, key, parent, profile->nodes.count);
	*APPEND(profile->nodes) = (struct node){
		.parent = parent, .function = function, .thread = thread, .depth = depth + 1
	};
	return (uint32_t)profile->nodes.count - 1;
}

uint32_t profile_root(struct profile *profile, uint32_t thread)
{
	return profile->by_thread ? find_node(profile, 0, 0, thread) : 0;
}

uint32_t profile_child(struct profile *profile, uint32_t parent, uint32_t function)
{
	return find_node(profile, parent, function, profile->nodes.items[parent].thread);
}

void figures_add_call(struct figures *figures, double cycles, double ns, bool clean)
{
	const uint64_t value = cycles < 0      ? 0 :
			       cycles < 0x1p62 ? (uint64_t)(cycles + 0.5) :
						 UINT64_C(1) << 62;
	const size_t bucket = bucket_of(value);
	uint64_t **row = &figures->spread[bucket / ROW_LENGTH];

	figures->max_ns = fmax(figures->max_ns, ns);
	if (clean && !figures->spread_is_clean)
		clear_spread(figures);
	figures->spread_is_clean |= clean;
	if (clean != figures->spread_is_clean)
		return;
	*row = *row ?: zeroed(ROW_LENGTH, sizeof(**row));
	(*row)[bucket % ROW_LENGTH]++;
	figures->min = !figures->spread_count || value < figures->min ? value : figures->min;
	figures->max = !figures->spread_count || value > figures->max ? value : figures->max;
	figures->spread_count++;
}

uint64_t figures_median(const struct figures *figures)
{
	uint64_t seen = 0;

	for (size_t bucket = 0; bucket < SPREAD_ROWS * ROW_LENGTH; bucket++) {
		const uint64_t *row = figures->spread[bucket / ROW_LENGTH],
			       middle = middle_of(bucket);

		seen += row ? row[bucket % ROW_LENGTH] : 0;
		bucket += row ? 0 : ROW_LENGTH - 1;
		if (2 * seen >= figures->spread_count)
			return middle < figures->min ? figures->min :
			       middle > figures->max ? figures->max :
						       middle;
	}
	return 0;
}

struct ranked {
	double total;
	uint32_t index;
};

static int lightest_first(const void *a, const void *b)
{
	const struct ranked *x = a, *y = b;

	if (x->total != y->total)
		return x->total < y->total ? -1 : 1;
	return x->index > y->index ? -1 : 1;
}

/* Taking off the overhead can leave a little less than nothing. */
static double whole(double value)
{
	return value > 0 ? round(fmin(value, 0x1p62)) : 0;
}

/* A recursive call is part of the outermost already. "open" counts each one's nodes on the path. */
static void add_node_to_function(struct profile *profile, const struct node *node, uint32_t *open,
				 int step)
{
	const uint32_t index = map_get(&profile->by_function, node->function, node->thread);
	struct figures *f = &profile->figures.items[index];

	open[index] += (uint32_t)step;
	if (step < 0)
		return;
	f->self_cycles += node->self_cycles;
	f->self_ns += node->self_ns;
	if (open[index] == 1) {
		f->total_cycles += node->total_cycles;
		f->total_ns += node->total_ns;
	}
}

/* So that the flat report and the tree agree, whatever was rounded up to 0 on some path. */
static void sum_functions_from_paths(struct profile *profile)
{
	const struct node *path[PATH_MAX_DEPTH + 1] = { profile->nodes.items };
	uint32_t *open = zeroed(profile->figures.count, sizeof(*open)), depth = 0;

	for (size_t i = 1; i < profile->nodes.count; i++) {
		const struct node *node = &profile->nodes.items[i];
		struct figures *f = &profile->figures.items[map_get(&profile->by_function,
								    node->function, node->thread)];

		f->self_cycles = f->self_ns = f->total_cycles = f->total_ns = 0;
	}
	for (uint32_t i = 0; (i = profile_next_node(profile, i));) {
		const struct node *node = &profile->nodes.items[i];

		while (depth && depth >= node->depth)
			add_node_to_function(profile, path[--depth], open, -1);
		path[depth++] = node;
		add_node_to_function(profile, node, open, 1);
	}
	free(open);
}

void profile_finish(struct profile *profile)
{
	struct ranked *order = zeroed(profile->nodes.count, sizeof(*order));
	struct node *nodes = profile->nodes.items;

	for (size_t i = profile->nodes.count; i-- > 1;) {
		struct node *node = &nodes[i];

		node->self_cycles = whole(node->self_cycles);
		node->self_ns = whole(node->self_ns);
		node->total_cycles = whole(node->total_cycles + node->self_cycles);
		node->total_ns = whole(node->total_ns + node->self_ns);
		nodes[node->parent].total_cycles += node->total_cycles;
		node->self_measured = fmax(whole(node->self_measured), node->self_cycles);
		node->total_measured += node->self_measured;
		nodes[node->parent].total_measured += node->total_measured;
		nodes[node->parent].total_ns += node->total_ns;
		order[i] = (struct ranked){ node->total_cycles, (uint32_t)i };
	}
	qsort(order + 1, profile->nodes.count - 1, sizeof(*order), lightest_first);
	for (size_t i = 1; i < profile->nodes.count; i++) {
		struct node *node = &nodes[order[i].index];

		node->next_sibling = nodes[node->parent].first_child;
		nodes[node->parent].first_child = order[i].index;
	}
	free(order);

	/* Paths that were cut have the cycles of several functions. */
	if (!profile->too_deep)
		sum_functions_from_paths(profile);
	array_for_each(f, profile->figures) {
		f->self_cycles = whole(f->self_cycles);
		f->self_ns = whole(f->self_ns);
		f->total_cycles = fmax(whole(f->total_cycles), f->self_cycles);
		f->total_ns = fmax(whole(f->total_ns), f->self_ns);
		f->self_measured = fmax(whole(f->self_measured), f->self_cycles);
		f->total_measured = fmax(whole(f->total_measured), f->total_cycles);
		f->max_ns = whole(f->max_ns);
	}
}

static uint32_t following_node(const struct profile *profile, uint32_t index)
{
	const struct node *nodes = profile->nodes.items;

	if (nodes[index].first_child)
		return nodes[index].first_child;
	while (index && !nodes[index].next_sibling)
		index = nodes[index].parent;
	return nodes[index].next_sibling;
}

uint32_t profile_next_node(const struct profile *profile, uint32_t index)
{
	do
		index = following_node(profile, index);
	while (index && profile->nodes.items[index].hidden);
	return index;
}
