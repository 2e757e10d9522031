/* SPDX-License-Identifier: MIT */
/*
 * Computes a span's cycles, its time and the flags that say how far to trust them, from its two
 * readings. This is pure arithmetic, and changes nothing in the clock.
 */
#ifndef PMCYC_IMPL_RESULT_H
#define PMCYC_IMPL_RESULT_H

#include "clock_state.h"

/*
 * Some counters do not count in the kernel, or in the host of a virtual machine. Up to this
 * fraction of a span may then go uncounted without a flag. Otherwise, every span that contains a
 * timer interrupt would be flagged.
 */
#define PMCYC_UNCOUNTED_SHARE_ 0.05

/*
 * A slow system call can take this many times as long as an empty span; with
 * randomize_kstack_offset, one call in 48 takes about twice as long.
 */
#define PMCYC_SLOWEST_CALL_ 16

/* How far a reading of the timer may be off, in ticks: one step, plus the variation of a read. */
static inline double pmcyc_timer_error_(const struct pmcyc_timer_ *timer)
{
	return (double)timer->step + timer->read / 2;
}

/* Converts a span's ticks to cycles, and subtracts the overhead. The result can be negative. */
PMCYC_INLINE_ double pmcyc_timed_cycles_(const struct pmcyc_clock *c, uint64_t ticks)
{
	return (double)(int64_t)ticks * c->speed.rate.ratio - c->speed.empty_cycles;
}

/*
 * Converts a value of the timer to an estimated count of cycles. estimate_offset keeps that count
 * continuous when the rate changes.
 */
static inline uint64_t pmcyc_estimate_(const struct pmcyc_clock *c, uint64_t ticks)
{
	return (uint64_t)((double)ticks * c->speed.rate.ratio) + c->speed.estimate_offset;
}

/* Makes a span whose time is computed from its cycles, which are finer than the timer's ticks. */
PMCYC_INLINE_ struct pmcyc_span pmcyc_counted_span_(const struct pmcyc_clock *c, int64_t cycles)
{
	const int64_t own = cycles < 0 ? 0 : cycles;
	const struct pmcyc_span span = { (uint64_t)own, (double)own * c->speed.ns_per_cycle, 0, 0 };

	return span;
}

/* A span whose cycles are taken from its time. */
PMCYC_INLINE_ struct pmcyc_span pmcyc_estimated_span_(const struct pmcyc_clock *c, uint64_t ticks)
{
	const double timed = pmcyc_timed_cycles_(c, ticks), cycles = timed > 0 ? timed : 0;
	const unsigned int noise = cycles < c->speed.resolved ? PMCYC_BELOW_NOISE : 0;
	const struct pmcyc_span span = { (uint64_t)(cycles + 0.5), cycles * c->speed.ns_per_cycle,
					 PMCYC_ESTIMATED | noise, 0 };

	return span;
}

/*
 * Makes a span of raw differences, which still include the overhead. "cycles" may be
 * PMCYC_NO_CYCLES_. The flags for switches and interrupts are the caller's to add.
 */
static inline struct pmcyc_span pmcyc_make_span_(const struct pmcyc_clock *c, uint64_t cycles,
						 uint64_t ticks)
{
	const struct pmcyc_speed_ *speed = &c->speed;
	const int64_t counted = (int64_t)(cycles - c->overhead.counted);
	const double timed = pmcyc_timed_cycles_(c, ticks), excess = (double)counted - timed;
	const double whole = (double)(int64_t)ticks * speed->rate.ratio + speed->slack;
	const int counts_all = c->source.counts & PMCYC_COUNTS_KERNEL && !c->source.trapped;
	const double share =
		counts_all ? speed->rate.error + PMCYC_WANDER_ : PMCYC_UNCOUNTED_SHARE_;
	const int disagree = __builtin_fabs(excess) > speed->slack + share * whole;
	struct pmcyc_span span;

	if (cycles == PMCYC_NO_CYCLES_ || (whole > 0 && excess > PMCYC_WIDEST_CHANGE_ * whole))
		return pmcyc_estimated_span_(c, ticks);
	/*
	 * The count includes the system calls that read it. If those cost more or less than the
	 * overhead that was subtracted, estimate the cycles from the time instead.
	 */
	if (disagree && c->source.by_call && excess > -(double)c->overhead.counted &&
	    excess < PMCYC_SLOWEST_CALL_ * (double)c->overhead.counted)
		return pmcyc_estimated_span_(c, ticks);

	span = pmcyc_counted_span_(c, counted);
	/*
	 * If cycles and time differ by more than noise can explain, take the time from the timer,
	 * unless the timer has gone backwards.
	 */
	if (__builtin_fabs(excess) > speed->slack && (int64_t)ticks >= 0)
		span.ns = timed > 0 ? timed * speed->ns_per_cycle : 0;
	if (disagree)
		span.flags = PMCYC_RATE_CHANGED;
	if (c->source.by_call && (double)counted < speed->resolved)
		span.flags |= PMCYC_BELOW_NOISE;
	return span;
}

#endif
