/* SPDX-License-Identifier: MIT */
/* Times work of a known length with each source, on one CPU. verdicts.h judges the results. */
#ifndef SELFTEST_TIMING_H
#define SELFTEST_TIMING_H

#include <pmcyc.h>
#include <stdbool.h>

/* Chains of dependent additions, each of which takes one cycle. */
#define CHAINS 4
extern const uint32_t chain_lengths[CHAINS];

enum timed_call {
	CALL_SPAN,
	CALL_CYCLES_SPAN,
	CALL_CYCLES,
	CALL_NOW,
	CALL_GETTIME,
	TIMED_CALLS
};

/* A summary of many spans around the same work. */
struct span_summary {
	double cycles; /* the median */
	bool below_noise; /* most of the spans had PMCYC_BELOW_NOISE */
};

struct source_timing {
	int err; /* from opening the source; nothing else is set unless this is 0 */
	bool finished; /* false if the child died before it was done with this source */
	/* The source reads the counter directly, so should resolve a few cycles. */
	bool reads_counter;
	double hz;
	struct span_summary chains[CHAINS];

	/*
	 * The measured length of a few dependent divisions, and their true length, which is
	 * computed from the difference between two longer chains.
	 */
	struct span_summary divisions;
	double divisions_expected; /* 0 if this architecture has no such chain */

	double false_flags; /* the share of spans with a flag that no context switch explains */
	double lowest_hz_after_wfe; /* 0 if this architecture has no WFE */
	double cost_ns[TIMED_CALLS];
};

struct cpu_timing {
	int err; /* -EINVAL: cannot run on the CPU; -ENOTSUP: no chains for this architecture */
	int signal; /* the signal that ended the child, or 0 */
	struct source_timing sources[PMCYC_SOURCES];
};

/*
 * A child process does the work, so that a SIGILL becomes a test result and does not kill pmcyc.
 * The call takes about half a second.
 */
struct cpu_timing time_known_work(int cpu);

/* Keeps the core busy until its governor has settled. */
void wait_for_a_steady_speed(struct pmcyc_clock *c);

#endif
