/* SPDX-License-Identifier: MIT */
/*
 * Statistics by rank, which outliers and ties do not upset. Pure
 * arithmetic, and none of it needs libm.
 */
#ifndef PMCYC_IMPL_STATS_H
#define PMCYC_IMPL_STATS_H

#include <stddef.h>
#include <stdlib.h>

#include "../types/bench.h"

/*
 * With fewer values, even the range from minimum to maximum is not a 95% confidence interval for
 * the median.
 */
#define PMCYC_FEWEST_SAMPLES_ 6

static inline int pmcyc_by_value_(const void *a, const void *b)
{
	const double x = *(const double *)a, y = *(const double *)b;

	return (x > y) - (x < y);
}

static inline int pmcyc_by_size_(const void *a, const void *b)
{
	const double x = __builtin_fabs(*(const double *)a), y = __builtin_fabs(*(const double *)b);

	return (x > y) - (x < y);
}

/* Sorts the values, of which there must be one at least. */
static inline struct pmcyc_stats pmcyc_stats_of_(double *values, size_t count)
{
	struct pmcyc_stats stats = { 0, 0, 0, 0, 0, 0, 0, 0, { 0, 0 } };
	size_t inner = 0;

	qsort(values, count, sizeof(*values), pmcyc_by_value_);
	/*
	 * The number of values below the true median is binomially distributed. The interval
	 * extends 1.96 standard deviations of that number to each side.
	 */
	while (2 * inner + 3 < count &&
	       (double)(count - 2 * inner - 3) * (double)(count - 2 * inner - 3) >=
		       3.85 * (double)count)
		inner++;
	stats.median = (values[(count - 1) / 2] + values[count / 2]) / 2;
	stats.low = values[inner];
	stats.high = values[count - 1 - inner];
	stats.min = values[0];
	stats.p90 = values[count - 1 - count / 10];
	stats.p99 = values[count - 1 - count / 100];
	stats.max = values[count - 1];
	for (size_t i = 0; i < count; i++)
		stats.mean += values[i] / (double)count;
	return stats;
}

/*
 * Whether the mean differs from the median by over a fifth, so that neither of them alone describes
 * the samples.
 */
static inline int pmcyc_is_skewed_(const struct pmcyc_stats *stats)
{
	return __builtin_fabs(stats->mean - stats->median) > stats->median / 5;
}

/*
 * Wilcoxon's signed-rank test, for the differences within pairs that ran in random order. If the
 * two sides differ only in their order, each difference is as likely to be positive as negative,
 * however the machine drifts. Hoeffding's inequality then bounds the probability of a sum of signed
 * ranks this far from 0. Returns that bound, and reorders the values.
 */
static inline double pmcyc_chance_(double *differences, size_t count)
{
	double sum = 0, squares = 0, growth;
	size_t zeros = 0;

	qsort(differences, count, sizeof(*differences), pmcyc_by_size_);
	while (zeros < count && !(__builtin_fabs(differences[zeros]) > 0))
		zeros++;
	for (size_t from = zeros, to = zeros; from < count; from = to) {
		double rank;

		while (to < count && !pmcyc_by_size_(&differences[from], &differences[to]))
			to++;
		rank = (double)(from + to + 1 - 2 * zeros) / 2;
		for (size_t i = from; i < to; i++) {
			sum += differences[i] > 0 ? rank : -rank;
			squares += rank * rank;
		}
	}
	if (zeros == count)
		return 1;

	/* (1 + x/n)^n is just below e^x, which errs on the safe side. */
	growth = 1 + sum * sum / (2 * squares) / (1 << 20);
	for (int i = 0; i < 20 && growth < 1e100; i++)
		growth *= growth;
	return growth > 2 ? 2 / growth : 1;
}

#endif
