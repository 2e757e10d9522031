/* SPDX-License-Identifier: MIT */
/* The single calls that took longest, by time. */
#ifndef REPORT_SLOWEST_H
#define REPORT_SLOWEST_H

#include "report.h"

#define MAX_SLOWEST 10000
#define SLOW_CALLEES 6

/* The calls that one call made of one function. */
struct callee {
	uint32_t function;
	uint64_t calls;
	double ns;
};

struct slow_call {
	uint32_t function, thread;
	uint32_t cpu, last_cpu; /* plus 1, or 0 if the trace does not say */
	uint64_t ticks; /* at its start */
	double ns, cycles, measured;
	double self_ns, away_ns; /* outside its callees; and with no CPU, in them or not */
	bool disturbed, finished;
	uint32_t *path, depth; /* its callers' functions, outermost first */
	struct callee callees[SLOW_CALLEES]; /* longest first; unused ones have no calls */
};

struct slowest {
	const struct report *report;
	ARRAY(struct slow_call) calls; /* slowest first */
};

/* Among the functions that are not hidden. */
void slowest_find(struct slowest *slowest, const struct report *report, size_t count);
void slowest_free(struct slowest *slowest);

/* slowest_show.c. Each takes a struct slowest. */
void show_slowest(FILE *out, const void *slowest);
void show_slowest_json(FILE *out, const void *slowest);

#endif
