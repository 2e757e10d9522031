/* SPDX-License-Identifier: MIT */
/* Measures what an empty span takes. That overhead is subtracted from every span. */
#ifndef PMCYC_IMPL_OVERHEAD_H
#define PMCYC_IMPL_OVERHEAD_H

#include "ends.h"
#include "result.h"

/* Barriers and reads vary in cost, and the median of this many spans is within a cycle. */
#define PMCYC_EMPTY_SPANS_ 301

/*
 * Where reads are slow, measuring stops after this time, provided that it has the minimum number of
 * spans.
 */
#define PMCYC_EMPTY_SPANS_NS_ 250000
#define PMCYC_FEWEST_EMPTY_SPANS_ 31

/* The jitter, in cycles, of two reads of the counter. Published figures give up to 17 for each. */
#define PMCYC_READ_JITTER_ 34

/*
 * The time of an empty span varies by this fraction. In a virtual machine whose reads exit to the
 * host, those exits cause most of the variation.
 */
#define PMCYC_OVERHEAD_VARIES_ (1.0 / 16)

/* Whether this file is compiled as an ordinary optimised program is. */
#if defined(__OPTIMIZE__) && !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
#define PMCYC_OPTIMISED_ 1
#else
#define PMCYC_OPTIMISED_ 0
#endif

/*
 * Measurements of empty spans. Each array is sorted separately. A span's lag is its time, converted
 * to cycles, minus its counted cycles.
 */
struct pmcyc_empty_spans_ {
	float cycles[PMCYC_EMPTY_SPANS_], ticks[PMCYC_EMPTY_SPANS_], lags[PMCYC_EMPTY_SPANS_];
	int count;
};

/* Adds one span, given as raw differences of its readings. With no counter, "cycles" is 0. */
static inline void pmcyc_add_empty_span_(struct pmcyc_empty_spans_ *spans, double cycles,
					 double ticks, double ratio)
{
	pmcyc_insert_(spans->cycles, spans->count, cycles);
	pmcyc_insert_(spans->ticks, spans->count, ticks);
	pmcyc_insert_(spans->lags, spans->count++, ticks * ratio - cycles);
}

/* The overhead that these empty spans show at this ratio. It is pure arithmetic. */
static inline struct pmcyc_overhead_ pmcyc_overhead_of_(const struct pmcyc_empty_spans_ *spans,
							const struct pmcyc_timer_ *timer,
							double ratio)
{
	const int upper = spans->count / 4, median = spans->count / 2, lower = spans->count * 3 / 4;
	const double stray = spans->lags[upper] - spans->lags[lower] - (double)timer->step * ratio;
	struct pmcyc_overhead_ overhead = { (uint64_t)spans->cycles[median], 0,
					    spans->cycles[upper] - spans->cycles[lower], 0,
					    PMCYC_OPTIMISED_ };
	int first = 0;

	/*
	 * Only a mean can resolve a fraction of a tick. Leave interrupted spans out of that mean.
	 */
	while (spans->ticks[first] > spans->ticks[median] + 2 * pmcyc_timer_error_(timer))
		first++;
	for (int i = first; i < spans->count; i++)
		overhead.timed += (spans->ticks[i] - timer->read) * ratio / (spans->count - first);
	/* Three times the distance between the quartiles covers nearly all of the noise. */
	overhead.jitter = PMCYC_READ_JITTER_ + (stray > 0 ? 3 * stray : 0) +
			  PMCYC_OVERHEAD_VARIES_ * __builtin_fabs(overhead.timed);
	return overhead;
}

/*
 * Times up to "most" empty spans. For a source that is read by a call, the spans run this
 * translation unit's C code instead of the assembler version.
 */
PMCYC_OUTLINE_ struct pmcyc_overhead_ pmcyc_measure_overhead_(struct pmcyc_clock *c, int most)
{
	const uint64_t end =
		pmcyc_source_ticks_(c) + (uint64_t)(PMCYC_EMPTY_SPANS_NS_ / c->timer.ns_per_tick);
	struct pmcyc_empty_spans_ spans;
	struct pmcyc_reading_ first, last;

	spans.count = 0;
	do {
		/*
		 * Inserting the previous span into the sorted arrays can take so long that the
		 * routine could no longer rule out a context switch, and would fail.
		 */
		pmcyc_catch_up_(c, 0);
		/* A pause of varying length keeps the spans out of step with the timer's ticks. */
		for (int pause = spans.count % 16; pause; pause--)
			__asm__ __volatile__("");
		PMCYC_TRY_EMPTY_SPAN_(&c->reader, first, last);
		if (first.cycles == PMCYC_READ_FAILED_ || last.cycles == PMCYC_READ_FAILED_) {
			const struct pmcyc_mark mark = pmcyc_read_first_(c, 1);

			last = pmcyc_read_last_(c, 1);
			first.cycles = mark.cycles_;
			first.ticks = mark.ticks_;
		}
		pmcyc_add_empty_span_(&spans, (uint32_t)(last.cycles - first.cycles),
				      (uint32_t)(last.ticks - first.ticks), c->speed.rate.ratio);
	} while (spans.count < most &&
		 (spans.count < PMCYC_FEWEST_EMPTY_SPANS_ || last.ticks < end));
	return pmcyc_overhead_of_(&spans, &c->timer, c->speed.rate.ratio);
}

#endif
