/* SPDX-License-Identifier: MIT */
/*
 * Spans: what a piece of code took, less the cost of asking. They may nest and
 * overlap. With the module and nothing amiss, all of it is inline.
 */
#ifndef PMCYC_SPAN_H
#define PMCYC_SPAN_H

#include "judge.h"
#include "overhead.h"

/*
 * Returns pmcyc_since_(), with the overhead up to date. In this order, a switch
 * that changes the overhead after the span's end is flagged.
 */
PMCYC_INLINE_ unsigned int pmcyc_settle_(struct pmcyc_clock *c, uint64_t epoch)
{
	if (PMCYC_HAVE_COUNTER && c->source == PMCYC_SOURCE_PERF_SYSCALL)
		pmcyc_follow_overhead_(c);
	return pmcyc_since_(c, epoch);
}

PMCYC_OUTLINE_ struct pmcyc_span pmcyc_finish_(struct pmcyc_clock *c, uint64_t epoch,
					       uint64_t first, uint64_t last, uint64_t ticks,
					       int inline_end)
{
	const unsigned int flags = pmcyc_settle_(c, epoch);
	struct pmcyc_span span =
		pmcyc_judge_(c, pmcyc_between_(c, epoch, first, last), ticks, inline_end);

	span.flags |= flags;
	return span;
}

PMCYC_OUTLINE_ struct pmcyc_count pmcyc_finish_cycles_(struct pmcyc_clock *c, uint64_t epoch,
						       uint64_t first, uint64_t last,
						       uint64_t ticks, int inline_end)
{
	struct pmcyc_count count = { 0, pmcyc_settle_(c, epoch), 0 };
	const uint64_t cycles = pmcyc_between_(c, epoch, first, last);

	if (cycles != PMCYC_NO_CYCLES_) {
		count.cycles = pmcyc_less_(cycles, inline_end ? c->overhead : c->slow_overhead);
	} else if (c->counts) {
		/* There is no time to scale, so the sample is lost: see that it is discarded. */
		count.flags |= PMCYC_ESTIMATED | PMCYC_PREEMPTED;
	} else {
		count.cycles = pmcyc_judge_(c, cycles, ticks, 0).cycles;
		count.flags |= PMCYC_ESTIMATED;
	}
	return count;
}

PMCYC_INLINE_ struct pmcyc_mark pmcyc_begin(struct pmcyc_clock *c)
{
	return pmcyc_start_(c, 1);
}

/* Cannot fail: whatever went wrong is in the flags. A mark may be ended often. */
PMCYC_INLINE_ struct pmcyc_span pmcyc_end(struct pmcyc_clock *c, struct pmcyc_mark mark)
{
	struct pmcyc_reading_ last;
	const enum pmcyc_ending_ ending = pmcyc_stop_(c, mark.epoch_, 1, &last);
	const uint64_t cycles = last.cycles - mark.cycles_, ticks = last.ticks - mark.ticks_;

	if (PMCYC_LIKELY_(ending == PMCYC_ENDED_CLEAN_ && pmcyc_agrees_(c, cycles, ticks) &&
			  cycles >= c->overhead)) {
		const uint64_t net = cycles - c->overhead;
		const struct pmcyc_span span = { net, (double)(int64_t)net * c->ns_per_cycle, 0,
						 0 };

		return span;
	}
	return pmcyc_finish_(c, mark.epoch_, mark.cycles_, last.cycles, ticks,
			     ending != PMCYC_ENDED_OUT_OF_LINE_);
}

/* A span that never reads the timer, where the source has cycles. */
PMCYC_INLINE_ struct pmcyc_mark pmcyc_begin_cycles(struct pmcyc_clock *c)
{
	return pmcyc_start_(c, 0);
}

/*
 * Ends what pmcyc_begin_cycles() began. With no time to fall back on, a span
 * that lost its counter has 0 cycles, PMCYC_ESTIMATED and a PMCYC_SPOILED flag.
 */
PMCYC_INLINE_ struct pmcyc_count pmcyc_end_cycles(struct pmcyc_clock *c, struct pmcyc_mark mark)
{
	struct pmcyc_reading_ last;
	const enum pmcyc_ending_ ending = pmcyc_stop_(c, mark.epoch_, 0, &last);
	const struct pmcyc_count count = { last.cycles - mark.cycles_ - c->overhead, 0, 0 };

	if (PMCYC_LIKELY_(ending == PMCYC_ENDED_CLEAN_ && (int64_t)count.cycles >= 0))
		return count;
	return pmcyc_finish_cycles_(c, mark.epoch_, mark.cycles_, last.cycles,
				    last.ticks - mark.ticks_, ending != PMCYC_ENDED_OUT_OF_LINE_);
}

PMCYC_OUTLINE_ struct pmcyc_count pmcyc_cycles_slowly_(struct pmcyc_clock *c)
{
	struct pmcyc_count count = { 0, 0, 0 };

	if (c->counts)
		pmcyc_prepare_(c);
	count.cycles = pmcyc_source_cycles_(c);
	if (count.cycles == PMCYC_NO_CYCLES_) {
		count.cycles = (uint64_t)((double)pmcyc_source_ticks_(c) * c->cycles_per_tick);
		count.flags = PMCYC_ESTIMATED;
	}
	return count;
}

/*
 * One unordered read of the clock's source. Two counts can be subtracted if
 * their flags are equal and, with PMCYC_COUNTS_CPU, they come from one CPU.
 */
PMCYC_INLINE_ struct pmcyc_count pmcyc_cycles(struct pmcyc_clock *c)
{
#if PMCYC_HAVE_COUNTER
	struct pmcyc_count count = { 0, 0, 0 };

	if (*pmcyc_watched_(c) == c->module_key) {
		count.cycles = pmcyc_read();
		return count;
	}
	if (pmcyc_perf_try_(c, &count.cycles))
		return count;
#endif
	return pmcyc_cycles_slowly_(c);
}

#endif
