/* SPDX-License-Identifier: MIT */
/* Measuring what an empty span takes, which every span leaves out. */
#ifndef PMCYC_IMPL_OVERHEAD_H
#define PMCYC_IMPL_OVERHEAD_H

#include "ends.h"
#include "result.h"

/* Barriers and reads vary in cost, and the median of this many spans is within a cycle. */
#define PMCYC_EMPTY_SPANS_ 301

/* Where reads are slow, measuring stops after this time, once it has the fewest spans. */
#define PMCYC_EMPTY_SPANS_NS_ 250000
#define PMCYC_FEWEST_EMPTY_SPANS_ 31

/* Cycles for two reads of the counter, each of which varies by up to 17 in published figures. */
#define PMCYC_READ_JITTER_ 34

/* The time of an empty span varies by this share: mostly exits to the host, where there are any. */
#define PMCYC_OVERHEAD_VARIES_ (1.0 / 16)

/* Whether this file is compiled as an ordinary optimised program is. */
#if defined(__OPTIMIZE__) && !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
#define PMCYC_OPTIMISED_ 1
#else
#define PMCYC_OPTIMISED_ 0
#endif

/* Empty spans, each list sorted by itself. A lag is a span's time in cycles, less its count. */
struct pmcyc_empty_spans_ {
	float cycles[PMCYC_EMPTY_SPANS_], ticks[PMCYC_EMPTY_SPANS_], lags[PMCYC_EMPTY_SPANS_];
	int count;
};

/* Takes raw differences, with 0 cycles if there is no counter. */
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

	/* A fraction of a tick shows only in a mean. Interrupted spans stay out of it. */
	while (spans->ticks[first] > spans->ticks[median] + 2 * pmcyc_timer_error_(timer))
		first++;
	for (int i = first; i < spans->count; i++)
		overhead.timed += (spans->ticks[i] - timer->read) * ratio / (spans->count - first);
	/* Three times the distance between the quartiles covers nearly all of the noise. */
	overhead.jitter = PMCYC_READ_JITTER_ + (stray > 0 ? 3 * stray : 0) +
			  PMCYC_OVERHEAD_VARIES_ * __builtin_fabs(overhead.timed);
	return overhead;
}

/* Times up to "most" empty spans. A source that is read by a call goes through this file's C code. */
PMCYC_OUTLINE_ struct pmcyc_overhead_ pmcyc_measure_overhead_(struct pmcyc_clock *c, int most)
{
	const uint64_t end =
		pmcyc_source_ticks_(c) + (uint64_t)(PMCYC_EMPTY_SPANS_NS_ / c->timer.ns_per_tick);
	struct pmcyc_empty_spans_ spans;
	struct pmcyc_reading_ first, last;

	spans.count = 0;
	do {
		/* Sorting the last span in can take so long that the routine would not start. */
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
