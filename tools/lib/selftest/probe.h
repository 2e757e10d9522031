/* SPDX-License-Identifier: MIT */
/* What happens to a bare read on each CPU. A child does the reading, so that SIGILL is a finding. */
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
	int signal; /* that ended the child */
	enum stage reached; /* the first that did not pass */
	bool perf_refused;
	double idle_share; /* of a sleep's cycles, those that were counted */
	double costs[COSTS]; /* in cycles */
};

/* All at once. "probes" has room for one each. */
void probe_cpus(const struct cpuset *cpus, struct probe *probes);

#endif
