// SPDX-License-Identifier: MIT
#include "profile.h"

#include <math.h>
#include <stdlib.h>

void profile_init(struct profile *profile, bool by_thread)
{
	*profile = (struct profile){ .by_thread = by_thread };
	(void)APPEND(profile->figures);
	(void)APPEND(profile->nodes);
}

void figures_clear(struct figures *figures)
{
	spread_clear(&figures->times);
	spread_clear(&figures->cycles);
	for (uint32_t i = 0; i < figures->event_count; i++)
		spread_clear(&figures->events[i].per_call);
	free(figures->events);
}

void profile_free(struct profile *profile)
{
	array_for_each(figures, profile->figures)
		figures_clear(figures);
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
	if (profile->has_no_paths)
		return 0;
	return find_node(profile, parent, function, profile->nodes.items[parent].thread);
}

void figures_add_call(struct figures *figures, double cycles, double ns, bool clean)
{
	spread_add(&figures->times, ns);
	if (clean && !figures->cycles_are_clean)
		spread_clear(&figures->cycles);
	figures->cycles_are_clean |= clean;
	if (clean == figures->cycles_are_clean)
		spread_add(&figures->cycles, cycles);
}

uint64_t figures_median(const struct figures *figures)
{
	return spread_percentile(&figures->cycles, 50);
}

void figures_add_events(struct figures *figures, uint32_t event_count, const struct shares *shares,
			bool is_outermost)
{
	if (!shares_event(shares, 0))
		return;
	figures->events = figures->events ?: zeroed(event_count, sizeof(*figures->events));
	figures->event_count = event_count;
	figures->counted_calls++;
	array_for_each(share, shares->all) {
		struct event_figures *event;

		if (share->kind - SHARE_EVENT >= event_count)
			continue;
		event = &figures->events[share->kind - SHARE_EVENT];
		event->total += is_outermost ? share->amount : 0;
		event->measured += is_outermost ? share->measured : 0;
		spread_add(&event->per_call, share->amount);
	}
}

uint64_t event_median(const struct event_figures *event)
{
	return event->per_call.count ? spread_percentile(&event->per_call, 50) :
				       event->tallied_median;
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

/* Rounds a sum. Subtracting the overhead can leave it slightly negative, which gives 0. */
static double whole(double value)
{
	return value > 0 ? round(fmin(value, 0x1p62)) : 0;
}

void figures_round(struct figures *f)
{
	f->self_cycles = whole(f->self_cycles);
	f->self_ns = whole(f->self_ns);
	f->total_cycles = fmax(whole(f->total_cycles), f->self_cycles);
	/* The noise in many short calls can add up to less than 0, but no total is below one call. */
	f->total_ns = fmax(whole(f->total_ns), fmax(f->self_ns, whole((double)f->times.max)));
	f->self_measured = fmax(whole(f->self_measured), f->self_cycles);
	f->total_measured = fmax(whole(f->total_measured), f->total_cycles);
}

/*
 * Called with a step of 1 when the walk enters a node, and -1 when it leaves. "open" counts each
 * function's nodes on the current path. Only the outermost of those adds to the totals, because it
 * includes the recursive calls.
 */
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

/*
 * Recomputes each function's figures from its nodes. The flat report and the tree then agree, even
 * where a negative sum was raised to 0 on some path.
 */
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

	/* A node at the depth limit has the cycles of several functions, so it cannot be used. */
	if (!profile->too_deep)
		sum_functions_from_paths(profile);
	array_for_each(f, profile->figures)
		figures_round(f);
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
