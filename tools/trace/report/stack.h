/* SPDX-License-Identifier: MIT */
/* Within the replay: one thread's open calls and regions. */
#ifndef REPORT_STACK_H
#define REPORT_STACK_H

#include "replay.h"

/* A thread's time so far, less the recorder's. */
struct elapsed {
	double cycles, ns;
	uint64_t switches;
};

struct call {
	uint64_t address; /* 0 for a region */
	uint32_t function, figures, node;
	uint32_t stack; /* the stamp's bits of the stack pointer */
	struct elapsed start;
	bool inherited; /* it began before a fork, and is counted there */
};

struct stack {
	uint32_t thread;
	uint64_t ticks;
	struct elapsed now;
	ARRAY(struct call) calls;
	ARRAY(uint32_t) open; /* for each function, how many of its calls are open */
};

/* Charges the innermost call. */
static inline void stack_charge(struct replay *replay, struct stack *stack, double cycles,
				double ns)
{
	stack->now.cycles += cycles;
	stack->now.ns += ns;
	if (stack->calls.count) {
		const struct call *call = &stack->calls.items[stack->calls.count - 1];

		replay->profile->figures.items[call->figures].self_cycles += cycles;
		replay->profile->figures.items[call->figures].self_ns += ns;
		replay->profile->nodes.items[call->node].self_cycles += cycles;
		replay->profile->nodes.items[call->node].self_ns += ns;
	}
}

/* It takes the address, function, stack and inherited of the call. */
void stack_push(struct replay *replay, struct stack *stack, struct call call);

/* Ends the innermost call at this address, or with 0 the innermost region. */
void stack_pop(struct replay *replay, struct stack *stack, uint64_t address);

/* Ends the calls that a jump to this stack pointer leaves. */
void stack_unwind(struct replay *replay, struct stack *stack, uint32_t target);

/* Ends what is open as unfinished, and frees the memory. */
void stack_finish(struct replay *replay, struct stack *stack);

#endif
