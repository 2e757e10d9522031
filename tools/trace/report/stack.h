/* SPDX-License-Identifier: MIT */
/* Part of the replay: one thread's stack of open calls and regions. */
#ifndef REPORT_STACK_H
#define REPORT_STACK_H

#include "replay.h"

/* A thread's running totals, without the time that it spent in the recorder. */
struct elapsed {
	double cycles, ns;
	double measured; /* the cycles before the overhead was subtracted */
	double away_ns; /* the part of ns in which the thread had no CPU */
	uint64_t switches;
};

struct call {
	uint64_t mark; /* the head of the event that began the call */
	uint64_t address; /* 0 for a region */
	uint32_t function, figures, node;
	uint32_t stack; /* the bits of the stack pointer that the event's stamp has */
	struct elapsed start;
	double longest_cycles, longest_ns; /* the longest of its callees so far */
	uint64_t start_ticks;
	uint32_t cpu; /* the CPU at the call's start, plus 1; or 0 if unknown */
	struct shares shares; /* includes the shares of the callees that have ended */
	uint32_t for_observer[2];
	/*
	 * Set if the shares come from a filtered trace. Such a trace has complete shares for each
	 * call, so they are not added to the caller's.
	 */
	bool has_own_shares;
	/*
	 * Set if the call began before the first mark that a filter has kept. It is then not
	 * counted as a call.
	 */
	bool inherited;
};

struct stack {
	uint32_t thread, cpu;
	/*
	 * Set after a fork, an attach or a loss of marks. Calls may then end whose beginning was
	 * not recorded.
	 */
	bool began_in_calls;
	/*
	 * Set if the causes of delays are known. The part of a call's time that its shares do not
	 * explain is then the call's own work.
	 */
	bool knows_causes;
	uint64_t ticks;
	struct elapsed now;
	struct shares kept_shares; /* in a filtered trace: the shares read for the next exit */
	ARRAY(struct call) calls;
	ARRAY(uint32_t) open; /* for each function, how many of its calls are open */
	/*
	 * For each function that was assumed to be inlined and ended by a catch, these two give the
	 * address of the latest such catch. The map goes from the function's address to 1 + an
	 * index in "catches".
	 */
	struct map inlined_at;
	ARRAY(uint64_t) catches; /* the addresses of the catches */
};

/*
 * Returns the cycles of an open call so far; call_ns() returns its time. The overhead that was
 * subtracted may be too large, so the result is raised to at least that of the longest callee.
 */
static inline double call_cycles(const struct stack *stack, const struct call *call)
{
	const double cycles = stack->now.cycles - call->start.cycles;

	return cycles > call->longest_cycles ? cycles : call->longest_cycles;
}

static inline double call_ns(const struct stack *stack, const struct call *call)
{
	const double ns = stack->now.ns - call->start.ns;

	return ns > call->longest_ns ? ns : call->longest_ns;
}

/* Adds an interval to the thread's totals, and to the self figures of the innermost call. */
static inline void stack_charge(struct replay *replay, struct stack *stack, double cycles,
				double ns, double measured)
{
	stack->now.cycles += cycles;
	stack->now.ns += ns;
	stack->now.measured += measured;
	if (stack->calls.count && replay->profile) {
		const struct call *call = &stack->calls.items[stack->calls.count - 1];

		replay->profile->figures.items[call->figures].self_cycles += cycles;
		replay->profile->figures.items[call->figures].self_ns += ns;
		replay->profile->nodes.items[call->node].self_cycles += cycles;
		replay->profile->nodes.items[call->node].self_ns += ns;
		replay->profile->figures.items[call->figures].self_measured += measured;
		replay->profile->nodes.items[call->node].self_measured += measured;
	}
}

static inline void stack_add_share(struct stack *stack, struct share share)
{
	if (stack->calls.count)
		shares_add(&stack->calls.items[stack->calls.count - 1].shares, share);
}

/*
 * Begins a call. "mark" is the head of an EVENT_ENTER, EVENT_BEGIN or EVENT_BEGIN_AT, and "where"
 * is the stack pointer from its stamp.
 */
void stack_push(struct replay *replay, struct stack *stack, uint64_t mark, uint32_t where,
		bool inherited);

/* Ends the call at index "depth". Any calls above it stay open, and move under its parent. */
void stack_remove(struct replay *replay, struct stack *stack, size_t depth, bool finished);

/* Counts an ITT frame. Frames are not part of any thread's stack. */
void stack_add_frame(struct replay *replay, const struct stack *stack,
		     const struct kept_mark *frame);

/* Ends the innermost call of the function at "address", or the innermost region if that is 0. */
void stack_pop(struct replay *replay, struct stack *stack, uint64_t address);

/*
 * Like stack_push() for an EVENT_ENTER, but it first ends the patched calls that the new call
 * replaces.
 */
void stack_enter(struct replay *replay, struct stack *stack, uint64_t mark, uint32_t where);

/*
 * Ends the patched call whose stack pointer is "where", and the calls that it reached by tail
 * calls. "value" is the value of the EVENT_EXIT.
 */
void stack_pop_patched(struct replay *replay, struct stack *stack, uint32_t where, uint64_t value);

/*
 * Ends the calls that a longjmp or an exception leaves when it goes to the stack pointer "target".
 * "cause" is the value of the EVENT_UNWIND.
 *
 * An inlined function has the same stack pointer as its caller, so the trace cannot show which of
 * the two caught an exception. The inlined function is assumed to have been left. If it returns
 * later, it must have contained the catch, and replay->catchers records that for the next pass.
 */
void stack_unwind(struct replay *replay, struct stack *stack, uint32_t target, uint64_t cause);

/* Ends all open calls as unfinished, and frees the stack's memory. The stack can be used again. */
void stack_finish(struct replay *replay, struct stack *stack);

#endif
