/* SPDX-License-Identifier: MIT */
/*
 * Spans: what a piece of code took, less the cost of asking. They may nest and
 * overlap. With the module and nothing amiss, all of it is inline.
 */
#ifndef PMCYC_SPAN_H
#define PMCYC_SPAN_H

#include "judge.h"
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

PMCYC_OUTLINE_ struct pmcyc_span pmcyc_finish_(struct pmcyc_clock *c, uint64_t epoch,
					       uint64_t first, uint64_t last, uint64_t ticks,
					       int inline_end)
{
	const unsigned int flags = pmcyc_since_(c, epoch);
	struct pmcyc_span span =
		pmcyc_judge_(c, pmcyc_between_(c, epoch, first, last), ticks, inline_end);

	span.flags |= flags;
	return span;
}

PMCYC_OUTLINE_ struct pmcyc_count pmcyc_finish_cycles_(struct pmcyc_clock *c, uint64_t epoch,
						       uint64_t first, uint64_t last,
						       uint64_t ticks, int inline_end)
{
	struct pmcyc_count count = { 0, pmcyc_since_(c, epoch), 0 };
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
