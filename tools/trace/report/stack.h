/* SPDX-License-Identifier: MIT */
/* Within the replay: one thread's open calls and regions. */
#ifndef REPORT_STACK_H
#define REPORT_STACK_H

#include "replay.h"

/* A thread's time so far, less the recorder's. */
struct elapsed {
	double cycles, ns;
	double measured; /* the cycles with the overhead */
	double away_ns; /* the part of ns in which the thread had no CPU */
	uint64_t switches;
};

struct call {
	uint64_t mark; /* the head of the event that began it */
	uint64_t address; /* 0 for a region */
	uint32_t function, figures, node;
	uint32_t stack; /* the stamp's bits of the stack pointer */
	struct elapsed start;
	double longest_cycles, longest_ns; /* of the calls that it has made */
	uint64_t start_ticks;
	uint32_t cpu; /* at its start, plus 1; or 0 */
	uint32_t for_observer[2];
	bool inherited; /* it began before a fork, and is counted there */
};

struct stack {
	uint32_t thread, cpu;
	uint64_t ticks;
	struct elapsed now;
	ARRAY(struct call) calls;
	ARRAY(uint32_t) open; /* for each function, how many of its calls are open */
	struct map inlined_at; /* for a function, the catch that last ended it for being inlined */
	ARRAY(uint64_t) catches; /* that map's values, less 1, index this */
};

/* What an open call has taken so far. Taking off too much overhead leaves no less than one of its callees took. */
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

/* Charges the innermost call. */
static inline void stack_charge(struct replay *replay, struct stack *stack, double cycles,
				double ns, double measured)
{
	stack->now.cycles += cycles;
	stack->now.ns += ns;
	stack->now.measured += measured;
	if (stack->calls.count) {
		const struct call *call = &stack->calls.items[stack->calls.count - 1];

		replay->profile->figures.items[call->figures].self_cycles += cycles;
		replay->profile->figures.items[call->figures].self_ns += ns;
		replay->profile->nodes.items[call->node].self_cycles += cycles;
		replay->profile->nodes.items[call->node].self_ns += ns;
		replay->profile->figures.items[call->figures].self_measured += measured;
		replay->profile->nodes.items[call->node].self_measured += measured;
	}
}

/* Begins the call of an EVENT_ENTER, EVENT_BEGIN or EVENT_BEGIN_AT with this head. */
void stack_push(struct replay *replay, struct stack *stack, uint64_t mark, uint32_t where,
		bool inherited);

/* Ends one call. What is above it stays open, and goes on under its parent. */
void stack_remove(struct replay *replay, struct stack *stack, size_t depth, bool finished);

/* Counts a frame, which is in no stack. */
void stack_add_frame(struct replay *replay, const struct stack *stack,
		     const struct kept_mark *frame);

/* Ends the innermost call at this address, or with 0 the innermost region. */
void stack_pop(struct replay *replay, struct stack *stack, uint64_t address);

/* As stack_push(), for an EVENT_ENTER. */
void stack_enter(struct replay *replay, struct stack *stack, uint64_t mark, uint32_t where);

/* Ends the patched call that has this stack pointer, and those that it jumped to. */
void stack_pop_patched(struct replay *replay, struct stack *stack, uint32_t where);

/*
 * Ends the calls that a jump to this stack pointer leaves. "cause" is the event's value.
 * Inlined functions share their caller's stack pointer, and are taken to be left too.
 * If one returns later, the catch was its own: replay->catchers then remembers that.
 */
void stack_unwind(struct replay *replay, struct stack *stack, uint32_t target, uint64_t cause);

/* Ends what is open as unfinished, and frees the memory. */
void stack_finish(struct replay *replay, struct stack *stack);

#endif
