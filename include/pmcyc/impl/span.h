/* SPDX-License-Identifier: MIT */
/*
 * The inline path of a span. It applies if there was no context switch and no interrupt, the cycles
 * agree with the time, and no check of the rate is due. Every other span ends in span_slow.h.
 */
#ifndef PMCYC_IMPL_SPAN_H
#define PMCYC_IMPL_SPAN_H

#include "ends.h"
#include "result.h"

/* A mark is passed as its fields, so that the compiler can keep them in registers. */
PMCYC_SLOW_PATH_ struct pmcyc_span pmcyc_finish_(struct pmcyc_clock *c, uint64_t epoch,
						 uint64_t interrupts, struct pmcyc_reading_ first,
						 struct pmcyc_reading_ last);
PMCYC_SLOW_PATH_ struct pmcyc_count pmcyc_cycles_slowly_(struct pmcyc_clock *c);

PMCYC_INLINE_ int pmcyc_undisturbed_(const struct pmcyc_clock *c, struct pmcyc_mark mark)
{
	return mark.epoch_ == c->switches.epoch && mark.interrupts_ == c->switches.interrupts;
}

/* The span from a mark to a reading from pmcyc_read_last_(). */
PMCYC_INLINE_ struct pmcyc_span pmcyc_span_until_(struct pmcyc_clock *c, struct pmcyc_mark mark,
						  struct pmcyc_reading_ last)
{
	const struct pmcyc_reading_ first = { mark.cycles_, mark.ticks_ };
	const uint64_t ticks = last.ticks - first.ticks;

	if (PMCYC_LIKELY_(pmcyc_undisturbed_(c, mark) && last.ticks < c->speed.check_at.ticks)) {
		const int64_t cycles = (int64_t)(last.cycles - first.cycles - c->overhead.counted);

		if (PMCYC_LIKELY_(!(last.cycles & PMCYC_NO_CYCLES_))) {
			if (PMCYC_LIKELY_(__builtin_fabs((double)cycles -
							 pmcyc_timed_cycles_(c, ticks)) <=
					  c->speed.slack))
				return pmcyc_counted_span_(c, cycles);
		} else if (!c->source.counts && ticks <= c->reader.longest_gap) {
			/*
			 * The source is "timer", and either rseq_cs or the shortness of the span
			 * rules out a context switch.
			 */
			c->reader.clean_at = last.ticks;
			return pmcyc_estimated_span_(c, ticks);
		}
	}
	return pmcyc_finish_(c, mark.epoch_, mark.interrupts_, first, last);
}

PMCYC_HOT_ struct pmcyc_mark pmcyc_begin(struct pmcyc_clock *c)
{
	return pmcyc_read_first_(c, 1);
}

PMCYC_HOT_ struct pmcyc_span pmcyc_end(struct pmcyc_clock *c, struct pmcyc_mark mark)
{
	return pmcyc_span_until_(c, mark, pmcyc_read_last_(c, 1));
}

PMCYC_HOT_ struct pmcyc_mark pmcyc_begin_cycles(struct pmcyc_clock *c)
{
	return PMCYC_LIKELY_(pmcyc_needs_no_timer_(c)) ? pmcyc_read_first_(c, 0) : pmcyc_begin(c);
}

PMCYC_HOT_ struct pmcyc_count pmcyc_end_cycles(struct pmcyc_clock *c, struct pmcyc_mark mark)
{
	const struct pmcyc_reading_ last = pmcyc_read_last_(c, 0);
	struct pmcyc_reading_ first = { mark.cycles_, mark.ticks_ };
	struct pmcyc_count count = { last.cycles - first.cycles - c->overhead.counted, 0, 0 };
	struct pmcyc_span span;

	/*
	 * The rate must be checked whenever the count is outside the window that ends at check_at,
	 * not only when it is past check_at. Another CPU's count can be far below the window.
	 */
	if (PMCYC_LIKELY_(pmcyc_undisturbed_(c, mark) && first.cycles < last.cycles &&
			  c->speed.check_at.cycles - last.cycles <= PMCYC_CHECK_CYCLES_)) {
		count.cycles = (int64_t)count.cycles < 0 ? 0 : count.cycles;
		return count;
	}
	first.ticks = pmcyc_needs_no_timer_(c) ? 0 : first.ticks;
	span = pmcyc_finish_(c, mark.epoch_, mark.interrupts_, first, last);
	count.cycles = span.cycles;
	/* Cycles that were counted do not depend on the rate. */
	count.flags = span.flags & PMCYC_ESTIMATED ? span.flags : span.flags & ~PMCYC_RATE_CHANGED;
	return count;
}

PMCYC_HOT_ struct pmcyc_count pmcyc_cycles(struct pmcyc_clock *c)
{
	struct pmcyc_reading_ now = { PMCYC_READ_FAILED_, 0 };
	struct pmcyc_count count = { 0, c->switches.count_flags, 0 };

	if (PMCYC_LIKELY_(pmcyc_needs_no_timer_(c)))
		PMCYC_TRY_READ_(PMCYC_READ_COUNT_, &c->reader, now);
	count.cycles = now.cycles;
	return PMCYC_LIKELY_(now.cycles != PMCYC_READ_FAILED_) ? count : pmcyc_cycles_slowly_(c);
}

#if PMCYC_WITH_COLD_
#include "span_slow.h"
#endif

#endif
