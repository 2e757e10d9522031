/* SPDX-License-Identifier: MIT */
/*
 * How far a change may be from what two sets of runs show. A whole run is one observation,
 * as runs differ more than the samples within one. All values are logarithms.
 */
#ifndef BENCHMARKS_INTERVAL_H
#define BENCHMARKS_INTERVAL_H

#include <stdbool.h>
#include <stddef.h>

/* Zero it first. */
struct run_set {
	size_t count;
	double mean, squares; /* of the runs' medians; the second is about the mean */
	double errors, spreads; /* sums of variances: of each median, and of each run's samples */
};

void run_set_add(struct run_set *set, double median, double error, double spread);

/* Whether there are too few to show by themselves how much runs differ. */
bool runs_are_few(const struct run_set *a, const struct run_set *b);

/*
 * Half the width of an interval for the difference of the means, which misses the truth with this
 * chance. Few runs are taken to differ by at least "assumed", and by the spread of their samples.
 */
double half_interval(const struct run_set *a, const struct run_set *b, double chance,
		     double assumed);

/* The value that Student's t exceeds, in either direction, with this chance. */
double t_limit(double degrees, double chance);

#endif
