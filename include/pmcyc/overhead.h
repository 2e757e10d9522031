/* SPDX-License-Identifier: MIT */
/* Private: what an empty span costs, which every span leaves out. */
#ifndef PMCYC_OVERHEAD_H
#define PMCYC_OVERHEAD_H

#include "ends.h"

enum {
	PMCYC_EMPTY_SPANS_ = 21,
	PMCYC_OVERHEAD_CHECKS_ = 3
};

static inline void pmcyc_sort_(double *values, unsigned int count)
{
	for (unsigned int i = 1; i < count; i++) {
		const double value = values[i];
		unsigned int j = i;

		for (; j > 0 && values[j - 1] > value; j--)
			values[j] = values[j - 1];
		values[j] = value;
	}
}

static inline double pmcyc_distance_(double a, double b)
{
	return a > b ? a - b : b - a;
}

/* The median step from one span to the next: a lasting change of cost does not widen it. */
static inline double pmcyc_jitter_(const double cycles[PMCYC_EMPTY_SPANS_])
{
	double steps[PMCYC_EMPTY_SPANS_ - 1];

	for (int i = 1; i < PMCYC_EMPTY_SPANS_; i++)
		steps[i - 1] = pmcyc_distance_(cycles[i], cycles[i - 1]);
	pmcyc_sort_(steps, PMCYC_EMPTY_SPANS_ - 1);
	return steps[PMCYC_EMPTY_SPANS_ / 2];
}

/* Times empty spans through the very code that times real ones. */
PMCYC_OUTLINE_ void pmcyc_run_empty_spans_(struct pmcyc_clock *c, double *cycles, double *ticks,
					   int count)
{
	for (int i = 0; i < count; i++) {
		struct pmcyc_reading_ last;
		const struct pmcyc_mark mark = pmcyc_start_(c, 1);

		pmcyc_stop_(c, mark.epoch_, 1, &last);
		cycles[i] = (double)(last.cycles - mark.cycles_);
		ticks[i] = (double)(last.ticks - mark.ticks_);
	}
}

/* Finds the overheads. Returns how far the two counters stray from each other, in cycles. */
PMCYC_OUTLINE_ double pmcyc_time_empty_spans_(struct pmcyc_clock *c, uint64_t *overhead,
					      double *tick_overhead)
{
	double cycles[PMCYC_EMPTY_SPANS_], ticks[PMCYC_EMPTY_SPANS_], lags[PMCYC_EMPTY_SPANS_];
	double sum = 0, count = 0;

	pmcyc_run_empty_spans_(c, cycles, ticks, PMCYC_EMPTY_SPANS_);
	for (int i = 0; i < PMCYC_EMPTY_SPANS_; i++)
		lags[i] = c->counts ? ticks[i] * c->cycles_per_tick - cycles[i] : 0;
	c->jitter = pmcyc_jitter_(cycles);
	pmcyc_sort_(cycles, PMCYC_EMPTY_SPANS_);
	pmcyc_sort_(ticks, PMCYC_EMPTY_SPANS_);
	pmcyc_sort_(lags, PMCYC_EMPTY_SPANS_);
	*overhead =
		cycles[PMCYC_EMPTY_SPANS_ / 2] < 1e9 ? (uint64_t)cycles[PMCYC_EMPTY_SPANS_ / 2] : 0;

	/* A fraction of a tick shows only in a mean; interrupted spans stay out of it. */
	for (int i = 0; i < PMCYC_EMPTY_SPANS_; i++) {
		if (ticks[i] <= ticks[PMCYC_EMPTY_SPANS_ / 2] + (double)c->tick_step) {
			sum += ticks[i];
			count++;
		}
	}
	*tick_overhead = sum / count;
	return lags[PMCYC_EMPTY_SPANS_ - 4] - lags[2];
}

/*
 * A system call's cost does not stay as calibrated: it is higher, for one, while
 * the kernel keeps a thread's SVE registers. So a span that was read by system
 * calls is followed by an empty one. If a few in a row do not come out empty,
 * the overhead is measured again.
 */
PMCYC_OUTLINE_ void pmcyc_follow_overhead_(struct pmcyc_clock *c)
{
	for (int i = 0; i < PMCYC_OVERHEAD_CHECKS_; i++) {
		double cycles, ticks;

		pmcyc_run_empty_spans_(c, &cycles, &ticks, 1);
		/* The counter is lost: there is nothing to measure. */
		if (cycles < 1 || cycles >= 1e9)
			return;
		/* Only the ticks show it, where the kernel's cycles are not counted. */
		if (pmcyc_distance_(cycles, (double)c->slow_overhead) <= 2 * c->jitter + 3 &&
		    pmcyc_distance_(ticks, c->slow_tick_overhead) * c->cycles_per_tick <=
			    c->slack / 2)
			return;
	}
	pmcyc_time_empty_spans_(c, &c->slow_overhead, &c->slow_tick_overhead);
}

#endif
