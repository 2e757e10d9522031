/* SPDX-License-Identifier: MIT */
/* The single calls that took longest, by time. */
#ifndef REPORT_SLOWEST_H
#define REPORT_SLOWEST_H

#include "report.h"

#define MAX_SLOWEST 10000
#define SLOW_CALLEES 6
#define SLOW_STEPS 32

/* The sum of the calls of one function that a slow call made through one call path. */
struct callee {
	uint32_t function;
	uint64_t calls;
	double ns, self_ns;
};

struct slow_call {
	uint32_t function, thread;
	uint64_t serial; /* the call's number within its thread, from 1; 0 for a frame */
	uint32_t cpu, last_cpu; /* the CPUs at its start and end, plus 1; 0 if unknown */
	uint64_t ticks; /* at its start */
	double ns, cycles, measured;
	/*
	 * "self_ns" is the time outside the callees. "away_ns" is the time that the thread was off
	 * its CPU, including within callees.
	 */
	double self_ns, away_ns;
	bool disturbed, finished;
	bool knows_causes; /* the time that the shares do not explain was the call's own work */
	struct shares shares;
	uint32_t *path, depth; /* its callers' functions, outermost first */

	/* In both lists, an unused item has "calls" set to 0. */
	struct callee callees[SLOW_CALLEES]; /* longest first */
	/*
	 * SLOW_STEPS items: the call's dominant callee, that callee's dominant callee, and so on.
	 */
	struct callee *steps;
};

struct slowest {
	const struct report *report;
	ARRAY(struct slow_call) calls; /* slowest first */
	/*
	 * Indexed by function: the figures over all its calls. An item is null if the function has
	 * only one call, or if the figures cover only the slow calls that a filter kept.
	 */
	const struct figures **typical;
};

/*
 * Finds the "count" slowest calls. With "named", the candidates are all calls of the functions that
 * are not hidden.
 *
 * Otherwise the candidates are the outermost calls of the functions that a thread calls more than
 * once, such as a server's request handler. Outside those calls, a function that runs only once is
 * a candidate if it calls no recorded function.
 */
void slowest_find(struct slowest *slowest, const struct report *report, size_t count, bool named);
void slowest_free(struct slowest *slowest);

/*
 * Defined in slow_parts.c, for slowest_find(). Fills in each call's "self_ns", "callees" and
 * "steps".
 */
void slowest_take_apart(struct slowest *slowest);

#endif
