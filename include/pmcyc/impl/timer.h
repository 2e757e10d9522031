/* SPDX-License-Identifier: MIT */
/*
 * Measuring the timer when a clock opens: its rate, its step, and what a read of it takes.
 * Every wait is bounded by a count of reads as well as by time, in case the timer is broken.
 */
#ifndef PMCYC_IMPL_TIMER_H
#define PMCYC_IMPL_TIMER_H

#include "../convert.h"
#include "source.h"

#define PMCYC_MAX_READS_ (1 << 20)

/* Each measurement is the best of this many, which leaves interrupts out. */
#define PMCYC_TIMER_TRIES_ 4

/* The timer is read this often in a row to find what one read takes, to a fraction of a tick. */
#define PMCYC_TIMER_READS_ 32

/* CNTFRQ is rounded, and crystals are not exact, so it may be off by this share. */
#define PMCYC_STATED_RATE_WITHIN_ 1e-3

/*
 * CNTFRQ is first checked over the shorter time. If that check fails, it is checked again over the
 * longer time before it is rejected.
 */
#define PMCYC_QUICK_CHECK_NS_ 100000
#define PMCYC_LONG_CHECK_NS_ 1000000

/* Two context switches, away from a thread and back, take longer than this on any machine. */
#define PMCYC_SHORTEST_SWITCH_NS_ 1000

/* Waits for the generic timer, or else the kernel's clock, to advance. Returns the new value. */
PMCYC_OUTLINE_ uint64_t pmcyc_next_tick_(int generic)
{
	const uint64_t from = generic ? pmcyc_ticks() : pmcyc_kernel_now_();
	uint64_t now = from;

	for (int reads = 0; reads < PMCYC_MAX_READS_ && now == from; reads++)
		now = generic ? pmcyc_ticks_ordered() : pmcyc_kernel_now_();
	return now;
}

/* The kernel's clock, just as it changes, and values of the timer from before and after that. */
struct pmcyc_stamp_ {
	uint64_t ns, before, after;
};

/*
 * Waits until the kernel's clock has passed "ns". Takes a few stamps, and returns the one whose two
 * timer values are closest together.
 */
static inline struct pmcyc_stamp_ pmcyc_stamp_after_(uint64_t ns)
{
	struct pmcyc_stamp_ best = { 0, 0, UINT64_MAX };

	for (int tries = 0; tries < PMCYC_TIMER_TRIES_; tries++) {
		struct pmcyc_stamp_ now = { 0, pmcyc_ticks_ordered(), 0 };
		const uint64_t old = pmcyc_kernel_ns_(PMCYC_CLOCK_RAW_);

		for (int reads = 0; reads < PMCYC_MAX_READS_; reads++) {
			const uint64_t ticks = pmcyc_ticks_ordered();

			now.ns = pmcyc_kernel_ns_(PMCYC_CLOCK_RAW_);
			if (now.ns > old && now.ns > ns)
				break;
			now.before = ticks;
		}
		now.after = pmcyc_next_tick_(1);
		best = now.after - now.before < best.after - best.before ? now : best;
	}
	return best;
}

/*
 * Measures the timer's rate against the kernel's clock, over at least "ns" since the stamp "first".
 * The result and *error are in Hz.
 */
static inline double pmcyc_timer_rate_(struct pmcyc_stamp_ first, uint64_t ns, double *error)
{
	const struct pmcyc_stamp_ last = pmcyc_stamp_after_(first.ns + ns);
	const double seconds = (double)(last.ns - first.ns + (last.ns == first.ns)) / 1e9;

	*error = (double)(first.after - first.before + last.after - last.before) / seconds;
	return (double)(int64_t)(last.after - first.after) / seconds;
}

/* Whether CNTFRQ agrees with a measurement of the timer's rate. */
static inline int pmcyc_stated_rate_holds_(uint64_t stated, double measured, double error)
{
	return stated && __builtin_fabs(measured - (double)stated) <=
				 error + measured * PMCYC_STATED_RATE_WITHIN_;
}

/* Sets the nanoseconds per tick, as a fixed-point number with 64 bits on each side of the point. */
static inline void pmcyc_set_now_scale_(struct pmcyc_timer_ *timer, uint32_t tick_hz)
{
	const uint64_t high = (PMCYC_NS_HZ_ % tick_hz) << 32, low = (high % tick_hz) << 32;

	timer->ns_whole = PMCYC_NS_HZ_ / tick_hz;
	timer->ns_fraction = ((high / tick_hz) << 32) + (low + tick_hz - 1) / tick_hz;
}

/*
 * Returns the generic timer's rate. If a measurement confirms CNTFRQ, that is the result, and
 * pmcyc_now_ns() is set up to use it. Otherwise the result is the measured rate.
 */
static inline double pmcyc_check_stated_rate_(struct pmcyc_timer_ *timer)
{
	const uint64_t stated = pmcyc_tick_hz();
	double error,
		measured = pmcyc_timer_rate_(pmcyc_stamp_after_(0), PMCYC_QUICK_CHECK_NS_, &error);

	if (!pmcyc_stated_rate_holds_(stated, measured, error))
		measured = pmcyc_timer_rate_(pmcyc_stamp_after_(0), PMCYC_LONG_CHECK_NS_, &error);
	if (!pmcyc_stated_rate_holds_(stated, measured, error))
		return measured;
	pmcyc_set_now_scale_(timer, (uint32_t)stated);
	return (double)stated;
}

static inline void pmcyc_set_timer_(struct pmcyc_timer_ *timer, uint64_t hz, uint64_t step,
				    double read)
{
	timer->hz = hz;
	timer->step = step;
	timer->read = read;
	timer->ns_per_tick = 1e9 / (double)hz;
	timer->shortest_switch = (uint64_t)(PMCYC_SHORTEST_SWITCH_NS_ / timer->ns_per_tick);
}

/* Fills in c->timer. Returns 0, or -EIO if the timer does not run. */
static inline int pmcyc_calibrate_timer_(struct pmcyc_clock *c)
{
	/* pmcyc_now_ns() must be the same with every source, so "clock" checks CNTFRQ too. */
	const double generic_hz = PMCYC_HAVE_COUNTER ? pmcyc_check_stated_rate_(&c->timer) : 0;
	const int generic = pmcyc_uses_generic_timer_(c);
	uint64_t step = UINT64_MAX, reads = UINT64_MAX;

	for (int tries = 0; tries < PMCYC_TIMER_TRIES_; tries++) {
		/*
		 * This difference is an upper bound on the step, since a read may take longer than
		 * one step.
		 */
		uint64_t first = pmcyc_next_tick_(generic), last = pmcyc_next_tick_(generic);

		step = last - first < step ? last - first : step;
		/*
		 * If the timer advances during every read, two consecutive reads give a tighter
		 * bound.
		 */
		first = pmcyc_source_ticks_(c);
		last = pmcyc_source_ticks_(c);
		step = last != first && last - first < step ? last - first : step;
		first = pmcyc_source_ticks_(c);
		for (int i = 0; i < PMCYC_TIMER_READS_; i++)
			last = pmcyc_source_ticks_(c);
		reads = last - first < reads ? last - first : reads;
	}
	if (!step || (generic && !pmcyc_is_a_rate_(generic_hz)))
		return -EIO;
	pmcyc_set_timer_(&c->timer, generic ? (uint64_t)generic_hz : PMCYC_NS_HZ_, step,
			 (double)reads / PMCYC_TIMER_READS_);
	return 0;
}

#endif
