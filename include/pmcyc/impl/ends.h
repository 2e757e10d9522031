/* SPDX-License-Identifier: MIT */
/*
 * Takes the readings at the two ends of a span, with any source. Normally a routine of reader.h
 * takes them. The routine fails after a context switch or an interrupt, and it always fails for a
 * source that is read by a function call. That call can be slow, so the timer is then read after
 * the call at the start of a span, and before the call at the end.
 */
#ifndef PMCYC_IMPL_ENDS_H
#define PMCYC_IMPL_ENDS_H

#include "switches.h"

PMCYC_SLOW_PATH_ struct pmcyc_reading_ pmcyc_read_first_slowly_(struct pmcyc_clock *c, int tries);
PMCYC_SLOW_PATH_ struct pmcyc_reading_ pmcyc_read_last_slowly_(struct pmcyc_clock *c);

/* Whether a context switch can be ruled out without reading the timer. */
PMCYC_INLINE_ int pmcyc_needs_no_timer_(const struct pmcyc_clock *c)
{
	return c->source.paged && c->source.has_counter;
}

/*
 * Takes the first reading of a span. If the routine fails, the clock catches up and the same
 * routine runs again, so that the first span after a context switch has the same overhead as any
 * other. If "timed" is 0, the mark's ticks are 0.
 */
PMCYC_INLINE_ struct pmcyc_mark pmcyc_read_first_(struct pmcyc_clock *c, int timed)
{
	struct pmcyc_reading_ first = { PMCYC_READ_FAILED_, 0 };
	struct pmcyc_mark mark;

	for (int tries = 0;; first = pmcyc_read_first_slowly_(c, tries++)) {
		mark.epoch_ = c->switches.epoch;
		mark.interrupts_ = c->switches.interrupts;
		if (first.cycles == PMCYC_READ_FAILED_ && timed)
			PMCYC_TRY_READ_(PMCYC_READ_FIRST_, &c->reader, first);
		else if (first.cycles == PMCYC_READ_FAILED_)
			PMCYC_TRY_READ_(PMCYC_READ_ORDERED_COUNT_, &c->reader, first);
		if (PMCYC_LIKELY_(first.cycles != PMCYC_READ_FAILED_))
			break;
	}
	/* The user's work must not start before the counter has been read. */
	pmcyc_barrier_();
	mark.cycles_ = first.cycles;
	mark.ticks_ = timed ? first.ticks : 0;
	return mark;
}

/*
 * Takes the last reading of a span. If the clock has a page from the kernel, its epoch and its
 * count of interrupts are afterwards current as of this reading. If "timed" is 0, the reading's
 * ticks are valid only for a clock without that page.
 */
PMCYC_INLINE_ struct pmcyc_reading_ pmcyc_read_last_(struct pmcyc_clock *c, int timed)
{
	struct pmcyc_reading_ last;

	/* On ARM64, the barrier is the first instruction of either read. */
	if (!PMCYC_HAVE_COUNTER)
		pmcyc_barrier_();
	if (timed)
		PMCYC_TRY_READ_(PMCYC_READ_LAST_, &c->reader, last);
	else
		PMCYC_TRY_READ_(PMCYC_READ_ORDERED_COUNT_, &c->reader, last);
	return PMCYC_LIKELY_(last.cycles != PMCYC_READ_FAILED_) ? last : pmcyc_read_last_slowly_(c);
}

#if PMCYC_WITH_COLD_
/*
 * Catches up after the routine has failed. Returns PMCYC_READ_FAILED_ if the caller should try the
 * routine again. The number of tries is limited because, under a debugger or strace, catching up
 * itself causes a context switch.
 */
PMCYC_SLOW_PATH_ struct pmcyc_reading_ pmcyc_read_first_slowly_(struct pmcyc_clock *c, int tries)
{
	struct pmcyc_reading_ first = { PMCYC_READ_FAILED_, 0 };

	pmcyc_catch_up_(c, 0);
	if (c->source.by_call || tries >= PMCYC_READ_TRIES_) {
		first.cycles = pmcyc_source_read_(c).cycles;
		pmcyc_barrier_();
		first.ticks = pmcyc_source_ticks_(c);
	}
	return first;
}

/* Reads before catching up, so that the system calls for catching up are not in the span. */
PMCYC_SLOW_PATH_ struct pmcyc_reading_ pmcyc_read_last_slowly_(struct pmcyc_clock *c)
{
	const uint64_t ticks = pmcyc_reads_pmu_(&c->source) ? 0 : pmcyc_source_ticks_(c);
	struct pmcyc_reading_ last = pmcyc_source_read_(c);

	if (!last.ticks)
		last.ticks = ticks ? ticks : pmcyc_source_ticks_(c);
	pmcyc_catch_up_(c, last.ticks);
	return last;
}
#endif

#endif
