// SPDX-License-Identifier: MIT
#include "stack.h"

#include <stdlib.h>

/*
 * Regions and calls need not nest, so the one that ends may not be at the top of the stack. The
 * search for it goes down at most this many entries.
 */
#define MAX_CROSSING 256

#define MAX_TAIL_CALLS 64

static bool is_patched(const struct call *call)
{
	return call->address && call->mark & MARK_PATCHED;
}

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

static uint32_t function_of(const struct replay *replay, const struct stack *stack, uint64_t head,
			    uint64_t value)
{
	const uint64_t type = head >> VALUE_BITS;
	struct processes *processes = replay->processes;
	uint32_t function;

	if (!processes)
		return replay->observer->function_of(replay->observer->context, head, stack->ticks);
	if (type == EVENT_BEGIN || type == EVENT_FRAME)
		return name_index(processes, value);
	function = function_index(processes, processes->threads.items[stack->thread].image, value,
				  stack->ticks, type == EVENT_ENTER ? KIND_FUNCTION : KIND_TASK);
	processes->functions.items[function].patched |= type == EVENT_ENTER && head & MARK_PATCHED;
	return function;
}

static void count_in_figures(struct figures *figures, const struct stack *stack)
{
	figures->calls++;
	figures->repeats |= figures->last_caller == stack->thread + 1;
	figures->last_caller = stack->thread + 1;
}

/* Looks up the call's function, figures and path node, and counts the call in them. */
static void count_call(struct replay *replay, struct stack *stack, struct call *call,
		       uint64_t value)
{
	struct profile *profile = replay->profile;

	call->function = function_of(replay, stack, call->mark, value);
	call->figures = profile_figures(profile, call->function, stack->thread);
	call->node = profile_child(profile, parent_node(replay, stack, stack->calls.count),
				   call->function);
	if (!call->inherited) {
		replay->calls++;
		count_in_figures(&profile->figures.items[call->figures], stack);
		profile->nodes.items[call->node].calls++;
	}
	while (stack->open.count <= call->function)
		(void)APPEND(stack->open);
	stack->open.items[call->function]++;
}

void stack_push(struct replay *replay, struct stack *stack, uint64_t mark, uint32_t where,
		bool inherited)
{
	const uint64_t type = mark >> VALUE_BITS;
	const uint64_t flags = type == EVENT_ENTER ? mark & (MARK_PATCHED | MARK_TAIL_CALL) : 0;
	const uint64_t value = LOW_BITS(mark, VALUE_BITS) & ~flags;
	struct call call = { .mark = mark,
			     .address = type == EVENT_ENTER ? value : 0,
			     .stack = where,
			     .start = stack->now,
			     .start_ticks = stack->ticks,
			     .cpu = stack->cpu,
			     .inherited = inherited };

	if (replay->profile)
		count_call(replay, stack, &call, value);
	*APPEND(stack->calls) = call;
	tell_begin(replay, stack, &call);
	if (replay->observer && replay->observer->entered)
		replay->observer->entered(replay->observer->context, stack);
}

void stack_add_frame(struct replay *replay, const struct stack *stack,
		     const struct kept_mark *frame)
{
	uint32_t function = 0;

	if (replay->profile) {
		uint32_t index;
		struct figures *figures;

		function =
			function_of(replay, stack, frame->head, LOW_BITS(frame->head, VALUE_BITS));
		index = profile_figures(replay->profile, function, stack->thread);
		figures = &replay->profile->figures.items[index];
		replay->calls++;
		count_in_figures(figures, stack);
		figures->total_cycles += frame->cycles;
		figures->total_ns += frame->ns;
		figures_add_call(figures, frame->cycles, frame->ns, true);
	}
	if (replay->observer && replay->observer->frame)
		replay->observer->frame(replay->observer->context, stack, function, frame);
}

static void account(struct replay *replay, struct stack *stack, struct call *call, bool finished)
{
	const bool disturbed = call->start.switches != stack->now.switches;
	const double cycles = call_cycles(stack, call), ns = call_ns(stack, call);
	struct figures *figures;

	if (call > stack->calls.items && cycles > call[-1].longest_cycles)
		call[-1].longest_cycles = cycles;
	if (call > stack->calls.items && ns > call[-1].longest_ns)
		call[-1].longest_ns = ns;
	if (!replay->profile)
		return;
	figures = &replay->profile->figures.items[call->figures];
	/* Only the outermost of recursive calls adds to the totals, as it includes the others. */
	if (!--stack->open.items[call->function]) {
		figures->total_cycles += stack->now.cycles - call->start.cycles;
		figures->total_ns += stack->now.ns - call->start.ns;
		figures->total_measured += stack->now.measured - call->start.measured;
	}
	if (call->inherited)
		return;
	if (replay->event_count)
		figures_add_events(figures, replay->event_count, &call->shares,
				   !stack->open.items[call->function]);
	figures->disturbed += disturbed;
	figures->unfinished += !finished;
	replay->profile->nodes.items[call->node].disturbed += disturbed;
	replay->disturbed += disturbed;
	replay->unfinished += !finished;
	figures_add_call(figures, cycles, ns, finished && !disturbed);
}

/*
 * The call at "depth" is ending: pass its shares on to its caller. Then add to it the shares of the
 * calls that stay open above it. The order matters, because those calls will pass their shares to
 * the same caller when they end.
 */
static void complete_shares(struct stack *stack, size_t depth)
{
	struct call *calls = stack->calls.items;

	if (calls[depth].has_own_shares)
		return;
	if (depth && calls[depth].shares.all.count)
		shares_add_all(&calls[depth - 1].shares, &calls[depth].shares);
	for (size_t i = depth + 1; i < stack->calls.count; i++)
		shares_add_all(&calls[depth].shares, &calls[i].shares);
}

void stack_remove(struct replay *replay, struct stack *stack, size_t depth, bool finished)
{
	struct call *calls = stack->calls.items;

	complete_shares(stack, depth);
	if (replay->observer && replay->observer->leaving)
		replay->observer->leaving(replay->observer->context, stack, depth, finished);
	for (size_t i = stack->calls.count; i-- > depth;)
		tell_end(replay, stack, &calls[i]);
	account(replay, stack, &calls[depth], finished);
	free(calls[depth].shares.all.items);
	stack->calls.count--;
	for (size_t i = depth; i < stack->calls.count; i++) {
		calls[i] = calls[i + 1];
		if (!replay->profile)
			continue;
		replay->profile->nodes.items[calls[i].node].calls -= !calls[i].inherited;
		calls[i].node = profile_child(replay->profile, parent_node(replay, stack, i),
					      calls[i].function);
		replay->profile->nodes.items[calls[i].node].calls += !calls[i].inherited;
		tell_begin(replay, stack, &calls[i]);
	}
}

/* Ends the calls that a recorded jump or exception has left. They count as finished. */
static void drop_above(struct replay *replay, struct stack *stack, size_t depth)
{
	while (stack->calls.count > depth)
		stack_remove(replay, stack, stack->calls.count - 1, true);
}

/*
 * Ends a call that was left by an exception or a jump which the recorder did not see. Later work
 * has been charged to the call, so it counts as unfinished.
 */
static void drop_left_unseen(struct replay *replay, struct stack *stack, size_t depth)
{
	replay->left_unseen++;
	stack_remove(replay, stack, depth, false);
}

static void count_unmatched(struct replay *replay, const struct stack *stack)
{
	replay->unmatched += !stack->began_in_calls;
}

/*
 * Called when a function returns that is not on the stack. If an exception was assumed to have
 * ended the function, record that the function in fact contains the catch.
 */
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
		count_unmatched(replay, stack);
		return;
	}
	/*
	 * A function may begin a region for its caller, or end one, so regions and functions may
	 * outlast each other. But when a function returns, any callee that is still open must end
	 * too.
	 */
	for (above = depth; above < stack->calls.count && (!address || !calls[above].address);)
		above++;
	while (stack->calls.count > above)
		drop_left_unseen(replay, stack, stack->calls.count - 1);
	stack_remove(replay, stack, depth - 1, true);
}

static bool is_patched_at(const struct stack *stack, size_t from_top, uint32_t where)
{
	const struct call *call = from_top < stack->calls.count ?
					  &stack->calls.items[stack->calls.count - 1 - from_top] :
					  NULL;

	return call && is_patched(call) && call->stack == where;
}

/*
 * A new patched call begins at the stack pointer "where". An earlier patched call with the same
 * stack pointer cannot still be running, so end that call and the calls above it.
 */
static void drop_what_had_the_place(struct replay *replay, struct stack *stack, uint32_t where)
{
	size_t left = 0;

	for (size_t above = 0; above < stack->calls.count && above < MAX_CROSSING; above++) {
		const uint32_t own = stack->calls.items[stack->calls.count - 1 - above].stack;

		/* Callers have higher stack pointers, so the search usually ends at once. */
		if (LOW_BITS(where - own, STACK_BITS) >= 1U << (STACK_BITS - 1))
			break;
		left = is_patched_at(stack, above, where) ? above + 1 : left;
	}
	while (left--)
		drop_left_unseen(replay, stack, stack->calls.count - 1);
}

void stack_enter(struct replay *replay, struct stack *stack, uint64_t mark, uint32_t where)
{
	if (mark & MARK_TAIL_CALL) {
		/*
		 * In an interpreter, a chain of tail calls can be endless. Once the chain is longer
		 * than MAX_TAIL_CALLS, each new tail call ends the previous one.
		 */
		if (is_patched_at(stack, 0, where) && is_patched_at(stack, MAX_TAIL_CALLS, where))
			stack_remove(replay, stack, stack->calls.count - 1, true);
	} else if (mark & MARK_PATCHED) {
		drop_what_had_the_place(replay, stack, where);
	}
	stack_push(replay, stack, mark, where, false);
}

void stack_pop_patched(struct replay *replay, struct stack *stack, uint32_t where, uint64_t value)
{
	const struct call *calls = stack->calls.items;
	size_t depth = stack->calls.count;

	while (depth && stack->calls.count - depth < 1U << 16 &&
	       !(is_patched(&calls[depth - 1]) && calls[depth - 1].stack == where &&
		 !(calls[depth - 1].mark & MARK_TAIL_CALL)))
		depth--;
	if (!depth || calls[depth - 1].stack != where) {
		count_unmatched(replay, stack);
		return;
	}
	/* End only the functions. Regions stay open. */
	for (size_t i = stack->calls.count; i-- >= depth;) {
		if (calls[i].address && calls[i].stack == where)
			stack_remove(replay, stack, i, !(value & EXIT_EARLY));
		else if (calls[i].address)
			drop_left_unseen(replay, stack, i);
	}
}

/*
 * A jump or an exception has arrived at the stack pointer of the call at depth - 1. Several calls
 * may share that stack pointer: a real function, and the functions inlined into it. Returns how
 * many calls stay open. The inlined functions are left out of that number, unless one is known to
 * contain the catch.
 */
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

	if (cause == UNWIND_BY_LOSS) {
		stack_finish(replay, stack);
		stack->began_in_calls = true;
		return;
	}
	/*
	 * The target is usually the stack pointer of a recorded function. Look for an exact match
	 * first, which also works for a jump from an alternate signal stack.
	 */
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
	free(stack->kept_shares.all.items);
	*stack = (struct stack){ .thread = stack->thread,
				 .cpu = stack->cpu,
				 .began_in_calls = stack->began_in_calls,
				 .knows_causes = stack->knows_causes,
				 .ticks = stack->ticks,
				 .now = stack->now };
}
