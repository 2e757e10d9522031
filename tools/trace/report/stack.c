// SPDX-License-Identifier: MIT
#include "stack.h"

#include <stdlib.h>

/* Regions above a call that ends, or calls above a region, are looked through this far. */
#define MAX_CROSSING 256

#define MAX_TAIL_CALLS 64

static uint32_t parent_node(struct replay *replay, const struct stack *stack, size_t depth)
{
	return depth ? stack->calls.items[depth - 1].node :
		       profile_root(replay->profile, stack->thread);
}

static void tell_begin(const struct replay *replay, const struct stack *stack,
		       const struct call *call)
{
	if (replay->observer && replay->observer->begin)
		replay->observer->begin(replay->observer->context, stack->thread, call->function,
					stack->ticks);
}

static void tell_end(const struct replay *replay, const struct stack *stack,
		     const struct call *call)
{
	if (replay->observer && replay->observer->end)
		replay->observer->end(replay->observer->context, stack->thread, call->function,
				      stack->ticks, call->start.switches != stack->now.switches);
}

void stack_push(struct replay *replay, struct stack *stack, uint64_t mark, uint32_t where,
		bool inherited)
{
	const uint64_t type = mark >> VALUE_BITS;
	const uint64_t flags = type == EVENT_ENTER ? mark & (MARK_PATCHED | MARK_TAIL_CALL) : 0;
	const uint64_t value = LOW_BITS(mark, VALUE_BITS) & ~flags;
	struct processes *processes = replay->processes;
	struct profile *profile = replay->profile;
	struct call call = { .mark = mark,
			     .address = type == EVENT_ENTER ? value : 0,
			     .stack = where,
			     .start = stack->now,
			     .start_ticks = stack->ticks,
			     .cpu = stack->cpu,
			     .inherited = inherited };

	call.function =
		type == EVENT_BEGIN ?
			name_index(processes, value) :
			function_index(processes, processes->threads.items[stack->thread].image,
				       value, stack->ticks,
				       type == EVENT_ENTER ? KIND_FUNCTION : KIND_TASK);
	processes->functions.items[call.function].patched |= flags != 0;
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
	if (replay->observer && replay->observer->entered)
		replay->observer->entered(replay->observer->context, stack);
}

void stack_add_frame(struct replay *replay, const struct stack *stack,
		     const struct kept_mark *frame)
{
	const uint32_t function = name_index(replay->processes, LOW_BITS(frame->head, VALUE_BITS));
	const uint32_t index = profile_figures(replay->profile, function, stack->thread);
	struct figures *figures = &replay->profile->figures.items[index];

	replay->calls++;
	figures->calls++;
	figures->total_cycles += frame->cycles;
	figures->total_ns += frame->ns;
	figures_add_call(figures, frame->cycles, frame->ns, true);
	if (replay->observer && replay->observer->frame)
		replay->observer->frame(replay->observer->context, stack, function, frame);
}

static void account(struct replay *replay, struct stack *stack, struct call *call, bool finished)
{
	struct figures *figures = &replay->profile->figures.items[call->figures];
	const bool disturbed = call->start.switches != stack->now.switches;
	const double cycles = call_cycles(stack, call), ns = call_ns(stack, call);

	if (call > stack->calls.items && cycles > call[-1].longest_cycles)
		call[-1].longest_cycles = cycles;
	if (call > stack->calls.items && ns > call[-1].longest_ns)
		call[-1].longest_ns = ns;
	/* A recursive call is part of the outermost already. */
	if (!--stack->open.items[call->function]) {
		figures->total_cycles += stack->now.cycles - call->start.cycles;
		figures->total_ns += stack->now.ns - call->start.ns;
		figures->total_measured += stack->now.measured - call->start.measured;
	}
	if (call->inherited)
		return;
	figures->disturbed += disturbed;
	figures->unfinished += !finished;
	replay->profile->nodes.items[call->node].disturbed += disturbed;
	replay->disturbed += disturbed;
	replay->unfinished += !finished;
	figures_add_call(figures, cycles, ns, finished && !disturbed);
}

void stack_remove(struct replay *replay, struct stack *stack, size_t depth, bool finished)
{
	struct call *calls = stack->calls.items;

	if (replay->observer && replay->observer->leaving)
		replay->observer->leaving(replay->observer->context, stack, depth, finished);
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
		stack_remove(replay, stack, stack->calls.count - 1, true);
}

/* A function has returned that a catch was taken to have ended. */
static void learn_catcher(struct replay *replay, struct stack *stack, uint64_t address)
{
	const uint32_t index = map_get(&stack->inlined_at, address, 0);

	if (!index)
		return;
	map_set(replay->catchers, stack->catches.items[index - 1], (uint32_t)address, 1);
	replay->learnt = true;
}

void stack_pop(struct replay *replay, struct stack *stack, uint64_t address)
{
	const struct call *calls = stack->calls.items;
	size_t depth = stack->calls.count, above;

	while (depth && calls[depth - 1].address != address &&
	       stack->calls.count - depth < MAX_CROSSING)
		depth--;
	if (!depth || calls[depth - 1].address != address) {
		learn_catcher(replay, stack, address);
		replay->unmatched++;
		return;
	}
	/* A helper may begin a region for its caller, or end one. But a function's callees end with it. */
	for (above = depth; above < stack->calls.count && (!address || !calls[above].address);)
		above++;
	drop_above(replay, stack, above);
	stack_remove(replay, stack, depth - 1, true);
}

static bool is_patched(const struct call *call)
{
	return call->address && call->mark & MARK_PATCHED;
}

static bool is_patched_at(const struct stack *stack, size_t from_top, uint32_t where)
{
	const struct call *call = from_top < stack->calls.count ?
					  &stack->calls.items[stack->calls.count - 1 - from_top] :
					  NULL;

	return call && is_patched(call) && call->stack == where;
}

void stack_enter(struct replay *replay, struct stack *stack, uint64_t mark, uint32_t where)
{
	if (mark & MARK_TAIL_CALL) {
		/* An interpreter's chain of them has no end: from here on, each ends the last. */
		if (is_patched_at(stack, 0, where) && is_patched_at(stack, MAX_TAIL_CALLS, where))
			stack_remove(replay, stack, stack->calls.count - 1, true);
	} else if (mark & MARK_PATCHED) {
		/* What had this place on the stack was left by a jump that nobody saw. */
		while (is_patched_at(stack, 0, where))
			stack_remove(replay, stack, stack->calls.count - 1, false);
	}
	stack_push(replay, stack, mark, where, false);
}

void stack_pop_patched(struct replay *replay, struct stack *stack, uint32_t where)
{
	const struct call *calls = stack->calls.items;
	size_t depth = stack->calls.count;

	while (depth && stack->calls.count - depth < 1U << 16 &&
	       !(is_patched(&calls[depth - 1]) && calls[depth - 1].stack == where &&
		 !(calls[depth - 1].mark & MARK_TAIL_CALL)))
		depth--;
	if (!depth || calls[depth - 1].stack != where) {
		replay->unmatched++;
		return;
	}
	/* Regions stay open. Other calls were left by a jump that nobody saw. */
	for (size_t i = stack->calls.count; i-- >= depth;) {
		if (calls[i].address)
			stack_remove(replay, stack, i, calls[i].stack == where);
	}
}

/* Of the calls below "depth", the last few share a stack pointer. Returns the depth of those that go on. */
static size_t without_inlined(struct replay *replay, struct stack *stack, size_t depth,
			      uint64_t cause)
{
	const struct call *calls = stack->calls.items;
	size_t host = depth - 1, keep;

	for (size_t i = depth;
	     i-- > 0 && calls[i].stack == calls[depth - 1].stack && depth - i < MAX_CROSSING;) {
		host = calls[i].address || !calls[host].address ? i : host;
		if (map_get(replay->catchers, cause, (uint32_t)calls[i].address))
			break;
	}
	for (keep = host + 1; keep < depth && !calls[keep].address;)
		keep++;
	for (size_t i = keep; i < depth && cause != UNWIND_BY_JUMP; i++) {
		const uint32_t index = map_get(&stack->inlined_at, calls[i].address, 0);

		if (index) {
			stack->catches.items[index - 1] = cause;
		} else if (calls[i].address) {
			*APPEND(stack->catches) = cause;
			map_set(&stack->inlined_at, calls[i].address, 0, stack->catches.count);
		}
	}
	return keep;
}

void stack_unwind(struct replay *replay, struct stack *stack, uint32_t target, uint64_t cause)
{
	const struct call *calls = stack->calls.items;
	size_t depth = stack->calls.count;

	/* The target is mostly a recorded function, even from a signal's own stack. */
	for (size_t i = depth; i > 0 && depth - i < (size_t)1 << 16; i--) {
		if (calls[i - 1].stack == target) {
			drop_above(replay, stack,
				   cause ? without_inlined(replay, stack, i, cause) : i);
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
		stack_remove(replay, stack, stack->calls.count - 1, false);
	free(stack->calls.items);
	free(stack->open.items);
	free(stack->inlined_at.slots);
	free(stack->catches.items);
	*stack = (struct stack){ .thread = stack->thread, .ticks = stack->ticks };
}
