/* SPDX-License-Identifier: MIT */
/*
 * The readings at the two ends of a span, with any source. A routine of reader.h makes them
 * where it can. It fails after a switch or an interrupt, and always with a source that is read
 * by a call. Such a call can be slow, so the timer is then read on the inner side of it.
 */
#ifndef PMCYC_IMPL_ENDS_H
#define PMCYC_IMPL_ENDS_H

#include "switches.h"

PMCYC_SLOW_PATH_ struct pmcyc_reading_ pmcyc_read_first_slowly_(struct pmcyc_clock *c, int tries);
PMCYC_SLOW_PATH_ struct pmcyc_reading_ pmcyc_read_last_slowly_(struct pmcyc_clock *c);

/* Whether a read of the counter alone can tell that the thread has kept its CPU. */
PMCYC_INLINE_ int pmcyc_needs_no_timer_(const struct pmcyc_clock *c)
{
	return c->source.paged && c->source.has_counter;
}

/*
 * Begins a span. After catching up it runs the same routine again, so that the first span after
 * a switch has the same overhead as any other. A mark that is not "timed" has 0 for its ticks.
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
 * Ends a span. With a page from the kernel, the clock's epoch and its count of interrupts are
 * then those of the reading. A reading that is not "timed" has valid ticks only without a page.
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
 * Catches up, and returns PMCYC_READ_FAILED_ if the routine is to be tried again. The tries are
 * limited because under a debugger or strace, catching up is itself a switch.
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

/* It reads before it catches up, so that those system calls are not in the span. */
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
