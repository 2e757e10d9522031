/* SPDX-License-Identifier: MIT */
/* Private: holding a span's cycles against its ticks. Pure arithmetic. */
#ifndef PMCYC_JUDGE_H
#define PMCYC_JUDGE_H

#include "perf.h"

/* The inline test works in cycles with this many bits after the point. */
#define PMCYC_AGREE_SHIFT_ 24

/* No core runs this many times faster than when it was calibrated. */
#define PMCYC_MAX_SPEEDUP_ 64

PMCYC_INLINE_ uint64_t pmcyc_less_(uint64_t cycles, uint64_t overhead)
{
	return cycles > overhead ? cycles - overhead : 0;
}

/*
 * Whether the cycles are within c->slack of what the ticks stand for: the first
 * test of pmcyc_judge_(), folded into one comparison. It may wrap, as only the
 * difference matters.
 */
PMCYC_INLINE_ int pmcyc_agrees_(const struct pmcyc_clock *c, uint64_t cycles, uint64_t ticks)
{
	return (cycles << PMCYC_AGREE_SHIFT_) + (ticks * c->agree_scale + c->agree_bias) <=
	       c->agree_window;
}

/* Derives pmcyc_agrees_()'s constants from the rate, the overheads and the slack. */
static inline void pmcyc_set_agreement_(struct pmcyc_clock *c)
{
	const double one = (double)(1U << PMCYC_AGREE_SHIFT_);
	const double lag = c->tick_overhead * c->cycles_per_tick - (double)c->overhead;

	c->agree_scale = 0 - (uint64_t)(c->cycles_per_tick * one + 0.5);
	c->agree_bias = (uint64_t)(int64_t)((lag + c->slack) * one);
	c->agree_window = (uint64_t)(2 * c->slack * one);
}

/*
 * Makes a span of raw differences, which include an overhead each. cycles may
 * be PMCYC_NO_CYCLES_.
 */
static inline struct pmcyc_span pmcyc_judge_(const struct pmcyc_clock *c, uint64_t cycles,
					     uint64_t ticks, int inline_end)
{
	const uint64_t overhead = inline_end ? c->overhead : c->slow_overhead;
	const double elapsed =
		(double)(int64_t)ticks - (inline_end ? c->tick_overhead : c->slow_tick_overhead);
	const double expected = elapsed * c->cycles_per_tick;
	const double excess = (double)cycles - (double)overhead - expected;
	const double distance = excess < 0 ? -excess : excess;
	struct pmcyc_span span = { 0, 0, 0, 0 };

	if (elapsed > 0)
		span.ns = elapsed * c->ns_per_tick;
	if (cycles == PMCYC_NO_CYCLES_ ||
	    ((int64_t)ticks >= 0 &&
	     excess > PMCYC_MAX_SPEEDUP_ * ((double)ticks * c->cycles_per_tick + c->slack))) {
		span.cycles = elapsed > 0 ? (uint64_t)(expected + 0.5) : 0;
		span.flags = PMCYC_ESTIMATED;
		return span;
	}

	/* Beyond the slack, the timer is the better clock, whether or not the rate held. */
	span.cycles = pmcyc_less_(cycles, overhead);
	if (distance <= c->slack || (int64_t)ticks < 0)
		span.ns = (double)span.cycles * c->ns_per_cycle;
	if (distance > c->slack + (elapsed > 0 ? expected * c->tolerance : 0))
		span.flags = PMCYC_RATE_CHANGED;
	return span;
}

#endif
