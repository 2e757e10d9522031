/* SPDX-License-Identifier: MIT */
/*
 * Tests a bare read of the counter on each CPU. A child process does the reading, so that a SIGILL
 * becomes a test result and does not kill pmcyc.
 */
#ifndef SELFTEST_PROBE_H
#define SELFTEST_PROBE_H

#include <stdbool.h>

#include "lib/machine/cpuset.h"

enum stage {
	STAGE_READABLE,
	STAGE_ADVANCES,
	STAGE_SLEEP,
	STAGE_PERF,
	STAGES
};

enum cost {
	COST_OF_READ,
	COST_OF_ORDERED_READ,
	COST_OF_TICKS,
	COST_OF_NOW,
	COST_OF_SPAN,
	COST_OF_CYCLES_SPAN,
	COST_OF_GETTIME,
	COSTS
};

struct probe {
	int err; /* from pinning, or from opening the module */
	int child; /* private */
	int signal; /* the signal that ended the child, or 0 */
	enum stage reached; /* the first stage that did not pass, or STAGES */
	bool perf_refused;
	double idle_share; /* the share of a sleep's cycles that were counted */
	double costs[COSTS]; /* in cycles */
};

/* Probes all the CPUs at the same time. "probes" needs one entry for each CPU. */
void probe_cpus(const struct cpuset *cpus, struct probe *probes);

#endif
