/* SPDX-License-Identifier: MIT */
/* Estimates the change in one statistic from the runs of one benchmark. */
#ifndef BENCHMARKS_ESTIMATE_H
#define BENCHMARKS_ESTIMATE_H

#include "changes.h"

/* The relative variation that is assumed between runs when there are too few to measure it. */
#define ASSUMED_FOR_COUNTS 0.005
#define ASSUMED_FOR_TIME 0.05

/* What all estimates of a comparison share. */
struct judging {
	double chance; /* the chance that one interval misses the true change */
	double limit;

	/* These are set if they apply to any of the estimates. */
	bool few_runs; /* the variation between runs had to be assumed */
	bool few_processes; /* repetitions within one process were treated as separate runs */
};

/* Fills in the change's estimate for one statistic. Returns false if out of memory. */
bool estimate_change(struct change *change, enum statistic statistic, struct judging *judging);

#endif
