/* SPDX-License-Identifier: MIT */
/*
 * Confidence intervals for the change between two sets of runs. A whole run counts as one
 * observation, because runs differ more than the samples within one run do. All values are
 * logarithms.
 */
#ifndef BENCHMARKS_INTERVAL_H
#define BENCHMARKS_INTERVAL_H

#include <stdbool.h>
#include <stddef.h>

struct observation {
	double value;
	double error; /* the standard error of the value, as the run's own samples give it */
	double spread; /* the standard deviation of those samples */
	size_t run; /* the caller's index for this run */
	bool odd; /* far from the other runs, and left out */
};

struct observations {
	struct observation *all;
	size_t count;
};

/* A summary of one side's runs, without the odd ones. */
struct run_set {
	size_t count;
	double mean, variance;
	double errors, spreads; /* the mean squares of the runs' "error" and "spread" */
};

/*
 * Sorts each side's runs by value, and marks as odd the runs that are far from the rest of their
 * side.
 */
void mark_odd_runs(struct observations a, struct observations b);

struct run_set run_set_of(struct observations runs);

/* Whether there are too few runs to estimate the variation between runs from them alone. */
bool runs_are_few(const struct run_set *a, const struct run_set *b);

/*
 * Returns half the width of a confidence interval for the difference of the means. "chance" is the
 * probability that the interval misses the true difference. If there are few runs, they are assumed
 * to vary by at least "assumed", combined with the spread of their samples.
 */
double half_interval(const struct run_set *a, const struct run_set *b, double chance,
		     double assumed);

/*
 * Returns about how many runs each side needs to bring half_interval() down to "half", if they are
 * as noisy as these runs.
 */
double runs_needed(const struct run_set *a, const struct run_set *b, double chance, double assumed,
		   double half);

/* The two-sided critical value of Student's t: |t| exceeds it with probability "chance". */
double t_limit(double degrees, double chance);

#endif
