/* SPDX-License-Identifier: MIT */
/*
 * Keeping a clock's rate and overhead up to date. This runs after a span's result is known.
 *
 * Where a routine reads the counter and the timer together, the time since an earlier reading
 * is a free measurement of the rate, called a stretch. While stretches confirm the rate,
 * nothing else is needed. Otherwise the clock probes, which takes some microseconds.
 */
#ifndef PMCYC_IMPL_FOLLOW_H
#define PMCYC_IMPL_FOLLOW_H

#include "overhead.h"
#include "probe.h"

/*
 * Each try of a probe lasts PMCYC_TRY_LENGTH_ times the timer's error, so that its result is within
 * 1%. The lower limit keeps the cost of the try's reads negligible. The upper limit cuts a try
 * short on a very coarse timer.
 */
#define PMCYC_TRY_LENGTH_ 200
#define PMCYC_SHORTEST_TRY_NS_ 4000
#define PMCYC_LONGEST_TRY_NS_ 64000

/*
 * The gap between probes. The first value is short enough to notice a change of speed within a
 * millisecond. The second, in lengths of a try, limits probes to 2% of the time.
 */
#define PMCYC_PROBE_GAP_NS_ 500000
#define PMCYC_PROBE_GAP_TIMES_ 50

/*
 * As long as probes keep finding the old rate, as in a loop that waits with WFE, the gap between
 * them grows, up to this multiple of the shortest gap.
 */
#define PMCYC_LONGEST_BACKOFF_ 64

/*
 * A newly measured rate may be the mean of the old speed and the new one. After a change, the wait
 * until the next check is therefore halved this many times.
 */
#define PMCYC_HASTE_ 5

/* A span of this many times the slack is within 25% even if the noise has lengthened it. */
#define PMCYC_RESOLVED_SLACKS_ 5

/*
 * A check of the overhead times this many empty spans, so that one slow system call does not move
 * their median.
 */
#define PMCYC_CHECKING_SPANS_ 5

/*
 * Whether stretches can measure the rate with this source. With the other sources, taking a reading
 * itself makes some time or cycles go unmeasured.
 */
static inline int pmcyc_has_stretches_(const struct pmcyc_clock *c)
{
	return c->source.has_counter && !c->source.by_call && !c->source.trapped;
}

/* The length of a probe's try, in ticks. pmcyc_shortest_probe_gap_() returns ticks too. */
static inline double pmcyc_try_length_(const struct pmcyc_timer_ *timer)
{
	const double ticks = PMCYC_TRY_LENGTH_ * pmcyc_timer_error_(timer);
	const double least = PMCYC_SHORTEST_TRY_NS_ / timer->ns_per_tick;
	const double most = PMCYC_LONGEST_TRY_NS_ / timer->ns_per_tick;

	return ticks < least ? least : ticks > most ? most : ticks;
}

static inline uint64_t pmcyc_shortest_probe_gap_(const struct pmcyc_timer_ *timer)
{
	const double gap = PMCYC_PROBE_GAP_TIMES_ * pmcyc_try_length_(timer);
	const double least = PMCYC_PROBE_GAP_NS_ / timer->ns_per_tick;

	return (uint64_t)(gap < least ? least : gap);
}

/*
 * Sets the rate from the tick "now" onwards, and recomputes every value that depends on the rate or
 * on the overhead.
 */
PMCYC_OUTLINE_ void pmcyc_set_rate_(struct pmcyc_clock *c, struct pmcyc_rate_ rate, uint64_t now)
{
	struct pmcyc_speed_ *speed = &c->speed;
	const double hz = rate.ratio * (double)c->timer.hz;

	if (speed->hz)
		speed->estimate_offset =
			pmcyc_estimate_(c, now) - (uint64_t)((double)now * rate.ratio);
	__atomic_store_n(&speed->hz, hz < 1 ? 1 : (uint64_t)(hz + 0.5), __ATOMIC_RELAXED);
	speed->rate = rate;
	speed->ns_per_cycle = c->timer.ns_per_tick / rate.ratio;
	speed->empty_cycles = c->timer.read * rate.ratio + c->overhead.timed;
	speed->slack = pmcyc_timer_error_(&c->timer) * rate.ratio + c->overhead.jitter;
	speed->resolved = PMCYC_RESOLVED_SLACKS_ * speed->slack;
}

/*
 * Measures the overhead again if a few empty spans no longer agree with it, or in any case if
 * "surely" is set. The overhead differs between core types. For a source whose calls read the
 * timer, it also depends on the core's speed. The cost of a system call can also change by itself,
 * as it does once a thread has used SVE.
 */
PMCYC_RARE_ void pmcyc_follow_overhead_(struct pmcyc_clock *c, int surely)
{
	struct pmcyc_overhead_ found = pmcyc_measure_overhead_(c, PMCYC_CHECKING_SPANS_);
	/*
	 * The median of so few spans can be off by twice the spread through chance, and by one
	 * cycle through rounding.
	 */
	const int holds = __builtin_fabs((double)found.counted - (double)c->overhead.counted) <=
				  2 * c->overhead.spread + 1 &&
			  __builtin_fabs(found.timed - c->overhead.timed) <= c->speed.slack;

	c->speed.cpu = c->switches.cpu;
	/* Unoptimised code must not replace an overhead that optimised files rely on. */
	if ((holds && !surely) || (c->source.by_call && c->overhead.optimised > PMCYC_OPTIMISED_))
		return;
	found = pmcyc_measure_overhead_(c, PMCYC_EMPTY_SPANS_);
	/* While the counter is lost, the old overhead stays. */
	if (found.counted || !c->source.counts)
		c->overhead = found;
	pmcyc_set_rate_(c, c->speed.rate, 0);
}

/*
 * Runs a probe, and returns whether the rate has changed. If the source has no stretches, the gap
 * between probes must not grow.
 */
PMCYC_RARE_ int pmcyc_probe_(struct pmcyc_clock *c)
{
	const uint64_t shortest_gap = pmcyc_shortest_probe_gap_(&c->timer);
	struct pmcyc_speed_ *speed = &c->speed;
	struct pmcyc_rate_ rate = speed->rate;
	const struct pmcyc_rate_ found =
		pmcyc_measure_rate_(c, pmcyc_try_length_(&c->timer), rate, 1);
	const int changed = pmcyc_update_rate_(&rate, found, 1) == PMCYC_NEW_RATE_;

	speed->probed_at = pmcyc_source_ticks_(c);
	pmcyc_set_rate_(c, rate, speed->probed_at);
	if (changed || !pmcyc_has_stretches_(c))
		speed->probe_gap = shortest_gap;
	else if (speed->probe_gap < PMCYC_LONGEST_BACKOFF_ * shortest_gap)
		speed->probe_gap *= 2;
	return changed;
}

/*
 * Updates the rate from the cycles and ticks between two readings. Each reading must have read the
 * timer and the counter in the same order as the matching end of a span.
 */
PMCYC_OUTLINE_ enum pmcyc_verdict_
pmcyc_observe_(struct pmcyc_clock *c, struct pmcyc_reading_ first, struct pmcyc_reading_ last)
{
	const double cycles = (double)(int64_t)(last.cycles - first.cycles - c->overhead.counted);
	const double ticks = (double)(int64_t)(last.ticks - first.ticks) - c->timer.read;
	struct pmcyc_rate_ rate = c->speed.rate;
	const enum pmcyc_verdict_ verdict = pmcyc_observe_stretch_(
		&rate, cycles + c->overhead.timed, ticks, c->speed.slack / rate.ratio);

	if (verdict != PMCYC_TOO_SHORT_)
		c->speed.confirmed = verdict != PMCYC_RATE_IN_DOUBT_;
	if (verdict == PMCYC_NEW_RATE_)
		c->speed.probe_gap = pmcyc_shortest_probe_gap_(&c->timer);
	pmcyc_set_rate_(c, rate, last.ticks);
	return verdict;
}

/*
 * Begins a stretch. It reads the timer before the counter, and the stretch ends the other way
 * round, so that a pause between two reads can only make the stretch look slower.
 */
PMCYC_OUTLINE_ void pmcyc_begin_stretch_(struct pmcyc_clock *c)
{
	c->speed.stretch_epoch = c->switches.epoch;
	PMCYC_TRY_READ_(PMCYC_READ_FIRST_, &c->reader, c->speed.stretch_start);
}

/*
 * Updates the rate, given a reading "last" from the current epoch. "first" is the start of the span
 * that "last" ends; if there is no usable span, its cycles are PMCYC_READ_FAILED_. No probe runs
 * within "least_gap" ticks of the previous probe. Returns whether the rate has changed. The caller
 * can tell from c->speed.probed_at whether a probe ran.
 */
PMCYC_OUTLINE_ int pmcyc_follow_rate_(struct pmcyc_clock *c, struct pmcyc_reading_ first,
				      struct pmcyc_reading_ last, uint64_t least_gap)
{
	struct pmcyc_speed_ *speed = &c->speed;
	const int stretches = pmcyc_has_stretches_(c) && last.cycles != PMCYC_NO_CYCLES_;
	enum pmcyc_verdict_ verdict = PMCYC_RATE_IN_DOUBT_;
	uint32_t window;
	int changed;

	/*
	 * A stretch is unusable after a context switch: a sleep stops the counter, and the governor
	 * may have changed the speed meanwhile.
	 */
	if (stretches && speed->stretch_start.cycles && speed->stretch_epoch == c->switches.epoch)
		verdict = pmcyc_observe_(c, speed->stretch_start, last);
	else
		speed->confirmed = 0;
	changed = verdict == PMCYC_NEW_RATE_;
	/*
	 * If the speed changed during the stretch, the stretch shows only the mean speed. The span
	 * is more recent, so measure the rate from it too.
	 */
	if (stretches && verdict >= PMCYC_NEW_RATE_ && first.cycles != PMCYC_READ_FAILED_)
		changed |= pmcyc_observe_(c, first, last) == PMCYC_NEW_RATE_;
	if (!speed->confirmed && last.ticks >= speed->probed_at + speed->probe_gap &&
	    last.ticks >= speed->probed_at + least_gap)
		changed |= pmcyc_probe_(c);
	if (stretches && verdict >= PMCYC_STRETCH_COMPLETE_)
		pmcyc_begin_stretch_(c);

	speed->haste = changed ? PMCYC_HASTE_ : speed->haste - (speed->haste > 0);
	window = PMCYC_CHECK_CYCLES_ >> speed->haste;
	speed->check_at.cycles = last.cycles + window;
	speed->check_at.ticks = stretches ? last.ticks + (uint64_t)(window / speed->rate.ratio) :
					    speed->probed_at + speed->probe_gap;
	/*
	 * Force every span onto the slow path where the inline path cannot work: it cannot time a
	 * source that is read by a call, or rule out a context switch for a counter with no page.
	 */
	if (c->source.by_call || (c->source.counts && !pmcyc_needs_no_timer_(c)))
		speed->check_at.cycles = speed->check_at.ticks = 0;
	return changed;
}

#endif
