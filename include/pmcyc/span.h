/* SPDX-License-Identifier: MIT */
/*
 * Spans: what a piece of code took, less the cost of asking. They may nest and
 * overlap. With the module and nothing amiss, all of it is inline.
 */
#ifndef PMCYC_SPAN_H
#define PMCYC_SPAN_H

#include "follow.h"

/*
 * Returns pmcyc_since_(), with the overhead up to date. In this order, a switch
 * that changes the overhead after the span's end is flagged.
 */
PMCYC_INLINE_ unsigned int pmcyc_settle_(struct pmcyc_clock *c, uint64_t epoch)
{
	if (c->check_overhead || (PMCYC_HAVE_COUNTER && c->source == PMCYC_SOURCE_PERF_SYSCALL))
		pmcyc_follow_overhead_(c);
	return pmcyc_since_(c, epoch);
}

/* "cycles" and "ticks" are raw differences, up to the reading "last". */
PMCYC_OUTLINE_ struct pmcyc_span pmcyc_finish_(struct pmcyc_clock *c, uint64_t epoch,
					       struct pmcyc_reading_ last, uint64_t cycles,
					       uint64_t ticks, int inline_end)
{
	const struct pmcyc_overhead_ *overhead = inline_end ? &c->overhead : &c->slow_overhead;
	const unsigned int flags = pmcyc_settle_(c, epoch);
	enum pmcyc_rate_state_ state = PMCYC_RATE_IN_DOUBT_;
	struct pmcyc_span span;

	cycles = pmcyc_between_(c, epoch, last.cycles - cycles, last.cycles);
	if (flags || cycles == PMCYC_NO_CYCLES_)
		pmcyc_probe_if_due_(c, last.ticks);
	else if (pmcyc_rate_held_(c, last))
		state = PMCYC_RATE_CONFIRMED_;
	else
		state = pmcyc_follow_(c, last, pmcyc_stretch_of_(c, cycles, ticks, overhead));
	span = pmcyc_judge_(c, cycles, ticks, overhead, state == PMCYC_RATE_CONFIRMED_);
	span.flags |= flags | (state == PMCYC_RATE_REPLACED_ ? PMCYC_RATE_CHANGED : 0);
	return span;
}

PMCYC_OUTLINE_ struct pmcyc_count pmcyc_finish_cycles_(struct pmcyc_clock *c, uint64_t epoch,
						       uint64_t first, struct pmcyc_reading_ last,
						       uint64_t ticks, int inline_end)
{
	struct pmcyc_count count = { 0, pmcyc_settle_(c, epoch), 0 };
	const uint64_t cycles = pmcyc_between_(c, epoch, first, last.cycles);

	if (cycles != PMCYC_NO_CYCLES_) {
		count.cycles = pmcyc_less_(
			cycles, (inline_end ? &c->overhead : &c->slow_overhead)->counted);
		if (!pmcyc_timer_read_lately_(c, last.cycles))
			pmcyc_follow_untimed_(c, last.cycles);
	} else if (c->counts) {
		/* There is no time to scale, so the sample is lost: see that it is discarded. */
		count.flags |= PMCYC_ESTIMATED | PMCYC_PREEMPTED;
	} else {
		pmcyc_probe_if_due_(c, last.ticks);
		count.cycles = pmcyc_judge_(c, cycles, ticks, &c->slow_overhead, 0).cycles;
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
			  pmcyc_rate_held_(c, last) && cycles >= c->overhead.counted)) {
		const uint64_t net = cycles - c->overhead.counted;
		const struct pmcyc_span span = { net, (double)(int64_t)net * c->ns_per_cycle, 0,
						 0 };

		return span;
	}
	return pmcyc_finish_(c, mark.epoch_, last, cycles, ticks,
			     ending != PMCYC_ENDED_OUT_OF_LINE_);
}

/*
 * A span with no read of the timer in it, where the source has cycles. To keep
 * pmcyc_hz() up to date, one is made after its end, once in 65,536 cycles.
 */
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
	const struct pmcyc_count count = { last.cycles - mark.cycles_ - c->overhead.counted, 0, 0 };

	if (PMCYC_LIKELY_(ending == PMCYC_ENDED_CLEAN_ && (int64_t)count.cycles >= 0 &&
			  pmcyc_timer_read_lately_(c, last.cycles)))
		return count;
	return pmcyc_finish_cycles_(c, mark.epoch_, mark.cycles_, last, last.ticks - mark.ticks_,
				    ending != PMCYC_ENDED_OUT_OF_LINE_);
}

PMCYC_OUTLINE_ struct pmcyc_count pmcyc_cycles_slowly_(struct pmcyc_clock *c)
{
	struct pmcyc_count count = { 0, 0, 0 };

	if (c->counts)
		pmcyc_prepare_(c);
	count.cycles = pmcyc_source_cycles_(c);
	if (count.cycles == PMCYC_NO_CYCLES_) {
		count.cycles = pmcyc_estimate_(c, pmcyc_source_ticks_(c));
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
