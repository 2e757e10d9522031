/* SPDX-License-Identifier: MIT */
/* Private: the readings at the two ends of a span. */
#ifndef PMCYC_ENDS_H
#define PMCYC_ENDS_H

#include "source.h"

PMCYC_INLINE_ struct pmcyc_mark pmcyc_start_(struct pmcyc_clock *c, int timed)
{
	struct pmcyc_mark mark = { 0, 0, 0, 0 };
	struct pmcyc_reading_ first;

#if PMCYC_HAVE_COUNTER
	if (PMCYC_LIKELY_(*pmcyc_watched_(c) == c->module_key) || pmcyc_prepare_(c)) {
		mark.epoch_ = c->epoch;
		if (timed)
			__asm__ __volatile__(
				"isb\n\tmrs %0, cntvct_el0\n\tmrs %1, pmccntr_el0\n\tisb"
				: "=r"(mark.ticks_), "=r"(mark.cycles_)
				:
				: "memory");
		else
			__asm__ __volatile__("isb\n\tmrs %0, pmccntr_el0\n\tisb"
					     : "=r"(mark.cycles_)
					     :
					     : "memory");
		return mark;
	}
#else
	pmcyc_prepare_(c);
#endif
	mark.epoch_ = c->epoch;
	first = pmcyc_read_first_(c, timed);
	mark.cycles_ = first.cycles;
	mark.ticks_ = first.ticks;
	return mark;
}

enum pmcyc_ending_ {
	PMCYC_ENDED_OUT_OF_LINE_,
	PMCYC_ENDED_INLINE_,
	PMCYC_ENDED_CLEAN_ /* inline, and in the epoch where it began */
};

/*
 * The watch is looked at before the read, because the thread may be on a CPU
 * without the counter by now, and after it, to cover the whole span.
 */
PMCYC_INLINE_ enum pmcyc_ending_ pmcyc_stop_(struct pmcyc_clock *c, uint64_t epoch, int timed,
					     struct pmcyc_reading_ *last)
{
#if PMCYC_HAVE_COUNTER
	const volatile uint64_t *word = pmcyc_watched_(c);
	const uint64_t key = c->module_key;

	if (PMCYC_LIKELY_(*word == key)) {
		last->ticks = 0;
		if (timed)
			__asm__ __volatile__("isb\n\tmrs %0, pmccntr_el0\n\tmrs %1, cntvct_el0"
					     : "=r"(last->cycles), "=r"(last->ticks)
					     :
					     : "memory");
		else
			__asm__ __volatile__("isb\n\tmrs %0, pmccntr_el0"
					     : "=r"(last->cycles)
					     :
					     : "memory");
		if (PMCYC_LIKELY_((*word == key) & (c->epoch == epoch)))
			return PMCYC_ENDED_CLEAN_;
		return PMCYC_ENDED_INLINE_;
	}
#else
	(void)epoch;
#endif
	*last = pmcyc_read_last_(c, timed);
	return PMCYC_ENDED_OUT_OF_LINE_;
}

#endif
