// SPDX-License-Identifier: MIT
#include "stack.h"

#include <stdlib.h>

/* Regions above a call that ends, or calls above a region, are looked through this far. */
#define MAX_CROSSING 256

static uint32_t parent_node(struct replay *replay, const struct stack *stack, size_t depth)
{
	return depth ? stack->calls.items[depth - 1].node :
		       profile_root(replay->profile, stack->thread);
}

static void tell_begin(const struct replay *replay, const struct stack *stack,
		       const struct call *call)
{
	if (replay->observer)
		replay->observer->begin(replay->observer->context, stack->thread, call->function,
					stack->ticks);
}

static void tell_end(const struct replay *replay, const struct stack *stack,
		     const struct call *call)
{
	if (replay->observer)
		replay->observer->end(replay->observer->context, stack->thread, call->function,
				      stack->ticks, call->start.switches != stack->now.switches);
}

void stack_push(struct replay *replay, struct stack *stack, struct call call)
{
	struct profile *profile = replay->profile;

	call.start = stack->now;
	call.figures = profile_figures(profile, call.function, stack->thread);
	call.node = profile_child(profile, parent_node(replay, stack, stack->calls.count),
				  call.function);
	if (!call.inherited) {
		replay->calls++;
		profile->figures.items[call.figures].calls++;
		profile->nodes.items[call.node].calls++;
	}
	while (stack->open.count <= call.function)
		(void)APPEND(stack->open);
	stack->open.items[call.function]++;
	*APPEND(stack->calls) = call;
	tell_begin(replay, stack, &call);
}

static void account(struct replay *replay, struct stack *stack, const struct call *call,
		    bool finished)
{
	struct figures *figures = &replay->profile->figures.items[call->figures];
	const bool disturbed = call->start.switches != stack->now.switches;
	const double cycles = stack->now.cycles - call->start.cycles;

	/* A recursive call is part of the outermost already. */
	if (!--stack->open.items[call->function]) {
		figures->total_cycles += cycles;
		figures->total_ns += stack->now.ns - call->start.ns;
	}
	if (call->inherited)
		return;
	figures->disturbed += disturbed;
	figures->unfinished += !finished;
	replay->profile->nodes.items[call->node].disturbed += disturbed;
	replay->disturbed += disturbed;
	replay->unfinished += !finished;
	figures_add_call(figures, cycles, finished && !disturbed);
}

/* What is above it stays open, and goes on under its parent. */
static void remove_at(struct replay *replay, struct stack *stack, size_t depth, bool finished)
{
	struct call *calls = stack->calls.items;

	for (size_t i = stack->calls.count; i-- > depth;)
		tell_end(replay, stack, &calls[i]);
	account(replay, stack, &calls[depth], finished);
	stack->calls.count--;
	for (size_t i = depth; i < stack->calls.count; i++) {
		calls[i] = calls[i + 1];
		replay->profile->nodes.items[calls[i].node].calls -= !calls[i].inherited;
		calls[i].node = profile_child(replay->profile, parent_node(replay, stack, i),
					      calls[i].function);
		replay->profile->nodes.items[calls[i].node].calls += !calls[i].inherited;
		tell_begin(replay, stack, &calls[i]);
	}
}

/* They never returned, but did end. */
static void drop_above(struct replay *replay, struct stack *stack, size_t depth)
{
	while (stack->calls.count > depth)
		remove_at(replay, stack, stack->calls.count - 1, true);
}

void stack_pop(struct replay *replay, struct stack *stack, uint64_t address)
{
	const struct call *calls = stack->calls.items;
	size_t depth = stack->calls.count, above;

	while (depth && calls[depth - 1].address != address &&
	       stack->calls.count - depth < MAX_CROSSING)
		depth--;
	if (!depth || calls[depth - 1].address != address) {
		replay->unmatched++;
		return;
	}
	/* A helper may begin a region for its caller, or end one. But a function's callees end with it. */
	for (above = depth; above < stack->calls.count && (!address || !calls[above].address);)
		above++;
	drop_above(replay, stack, above);
	remove_at(replay, stack, depth - 1, true);
}

void stack_unwind(struct replay *replay, struct stack *stack, uint32_t target)
{
	const struct call *calls = stack->calls.items;
	size_t depth = stack->calls.count;

	/* The target is mostly a recorded function, even from a signal's own stack. */
	for (size_t i = depth; i > 0 && depth - i < (size_t)1 << 16; i--) {
		if (calls[i - 1].stack == target) {
			drop_above(replay, stack, i);
			return;
		}
	}
	while (depth &&
	       LOW_BITS(target - calls[depth - 1].stack, STACK_BITS) < 1U << (STACK_BITS - 1))
		depth--;
	drop_above(replay, stack, depth);
}

void stack_finish(struct replay *replay, struct stack *stack)
{
	while (stack->calls.count)
		remove_at(replay, stack, stack->calls.count - 1, false);
	free(stack->calls.items);
	free(stack->open.items);
	*stack = (struct stack){ .thread = stack->thread, .ticks = stack->ticks };
}
