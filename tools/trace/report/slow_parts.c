// SPDX-License-Identifier: MIT
/*
 * Finds where the time of the slowest calls went. One more pass over the trace builds a tree of
 * call paths for each of those calls.
 */
#include "slowest.h"

#include <math.h>
#include <stdlib.h>

#include "stack.h"

/*
 * Indexes into a call's for_observer[]. Each item is a node, or 0: the node in which the call is
 * counted, and the node under which its callees go. The two differ only for a slow call, which is
 * the root of its own tree.
 */
enum {
	IN_CALLERS_TREE,
	FOR_CALLEES
};

struct parts {
	/*
	 * Each slow call's tree hangs under node 0, with 1 + the call's index in place of a
	 * function.
	 */
	struct profile trees;
	struct map slow; /* from a serial number and a thread to 1 + the slow call's index */
	uint64_t *begun; /* by thread: the number of calls begun so far */
};

static void on_entered(void *context, struct stack *stack)
{
	struct parts *parts = context;
	struct call *call = &stack->calls.items[stack->calls.count - 1];
	const uint32_t slow = map_get(&parts->slow, ++parts->begun[stack->thread], stack->thread);
	const uint32_t parent = stack->calls.count > 1 ? call[-1].for_observer[FOR_CALLEES] : 0;
	const uint32_t node = parent ? profile_child(&parts->trees, parent, call->function) : 0;

	/*
	 * Beyond the depth limit, profile_child() returns the parent. Use no node then, or the call
	 * would be counted again in its caller's node.
	 */
	call->for_observer[IN_CALLERS_TREE] = node == parent ? 0 : node;
	call->for_observer[FOR_CALLEES] =
		slow ? profile_child(&parts->trees, 0, slow) : call->for_observer[IN_CALLERS_TREE];
}

static void on_leaving(void *context, struct stack *stack, size_t depth, bool finished)
{
	struct parts *parts = context;
	const struct call *call = &stack->calls.items[depth];
	struct node *nodes = parts->trees.nodes.items,
		    *node = &nodes[call->for_observer[IN_CALLERS_TREE]];
	/* This is below 0 for some very short calls. Raising those to 0 would inflate their sum. */
	const double ns = stack->now.ns - call->start.ns;

	(void)finished;
	if (node == nodes)
		return;
	if (!node->calls++) {
		node->next_sibling = nodes[node->parent].first_child;
		nodes[node->parent].first_child = call->for_observer[IN_CALLERS_TREE];
	}
	node->total_ns += ns;
	node->self_ns += ns;
	nodes[node->parent].self_ns -= ns;
}

static struct callee callee_of(const struct node *node)
{
	return (struct callee){ node->function, node->calls, fmax(node->total_ns, 0),
				fmax(node->self_ns, 0) };
}

static void rank_callee(struct callee *longest, struct callee callee)
{
	for (int i = 0; i < SLOW_CALLEES && callee.calls; i++) {
		if (!longest[i].calls || callee.ns > longest[i].ns) {
			const struct callee moved = longest[i];

			longest[i] = callee;
			callee = moved;
		}
	}
}

/* Returns the child that took longest, or 0 if no child took longer than the parent's own code. */
static uint32_t dominant_child(const struct node *nodes, uint32_t parent)
{
	double longest = nodes[parent].self_ns;
	uint32_t found = 0;

	for (uint32_t child = nodes[parent].first_child; child; child = nodes[child].next_sibling) {
		if (nodes[child].total_ns > longest) {
			longest = nodes[child].total_ns;
			found = child;
		}
	}
	return found;
}

static void read_tree(struct slow_call *call, struct node *nodes, uint32_t node)
{
	call->self_ns = nodes[node].self_ns += call->ns;
	for (uint32_t child = nodes[node].first_child; child; child = nodes[child].next_sibling)
		rank_callee(call->callees, callee_of(&nodes[child]));
	call->steps = zeroed(SLOW_STEPS, sizeof(*call->steps));
	for (size_t i = 0; i < SLOW_STEPS && (node = dominant_child(nodes, node)); i++)
		call->steps[i] = callee_of(&nodes[node]);
}

void slowest_take_apart(struct slowest *slowest)
{
	struct parts parts = { .begun = zeroed(slowest->report->processes.threads.count,
					       sizeof(uint64_t)) };

	profile_init(&parts.trees, false);
	for (size_t i = 0; i < slowest->calls.count; i++)
		map_set(&parts.slow, slowest->calls.items[i].serial, slowest->calls.items[i].thread,
			i + 1);
	report_observe(slowest->report, &(struct observer){ .entered = on_entered,
							    .leaving = on_leaving,
							    .context = &parts });
	for (size_t i = 0; i < slowest->calls.count; i++) {
		const uint32_t root = profile_child(&parts.trees, 0, (uint32_t)i + 1);

		read_tree(&slowest->calls.items[i], parts.trees.nodes.items, root);
	}
	profile_free(&parts.trees);
	free(parts.slow.slots);
	free(parts.begun);
}
