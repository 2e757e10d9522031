/* SPDX-License-Identifier: MIT */
/*
 * Private: the short calibration behind pmcyc_open(). It stays busy throughout,
 * because most cores stop counting cycles when idle. Every wait is bounded by a
 * count of reads as well as by time, in case the timer is what is broken.
 */
#ifndef PMCYC_RATE_H
#define PMCYC_RATE_H

#include "convert.h"
#include "span.h"

enum {
	PMCYC_MAX_READS_ = 1 << 20,
	PMCYC_INTERVALS_ = 7,
	PMCYC_INTERVAL_NS_ = 130000
};

/* Returns the first value of the timer that is at least "ticks" after "from". */
PMCYC_INLINE_ uint64_t pmcyc_await_(const struct pmcyc_clock *c, uint64_t from, uint64_t ticks)
{
	uint64_t now = from;

	for (int reads = 0; reads < PMCYC_MAX_READS_ && now - from < ticks; reads++) {
		pmcyc_barrier_();
		now = pmcyc_source_ticks_(c);
	}
	return now;
}

/* The kernel's clock, just as it changes, and the ticks on either side. */
struct pmcyc_stamp_ {
	uint64_t ns, before, after;
};

static inline struct pmcyc_stamp_ pmcyc_stamp_now_(void)
{
	struct pmcyc_stamp_ best = { 0, 0, UINT64_MAX };

	for (int tries = 0; tries < 3; tries++) {
		struct pmcyc_stamp_ now = { 0, pmcyc_ticks_ordered(), 0 };
		const uint64_t old = pmcyc_kernel_ns_(PMCYC_CLOCK_RAW_);

		for (int reads = 0; reads < PMCYC_MAX_READS_; reads++) {
			const uint64_t ticks = pmcyc_ticks_ordered();

			now.ns = pmcyc_kernel_ns_(PMCYC_CLOCK_RAW_);
			if (now.ns != old)
				break;
			now.before = ticks;
		}
		now.after = pmcyc_ticks_ordered();
		if (now.after - now.before < best.after - best.before)
			best = now;
	}
	return best;
}

/* The timer's rate by the kernel's clock, and how far off that can be, in Hz. */
static inline double pmcyc_timer_rate_(struct pmcyc_stamp_ first, struct pmcyc_stamp_ last,
				       uint64_t step, double *error)
{
	const double seconds = (double)(last.ns - first.ns + (last.ns == first.ns)) / 1e9;

	*error = (double)(first.after - first.before + last.after - last.before + 2 * step) /
		 seconds;
	return (double)(int64_t)(last.after - first.after) / seconds;
}

static inline double pmcyc_measure_timer_(uint64_t ns, uint64_t step, double *error)
{
	const struct pmcyc_stamp_ first = pmcyc_stamp_now_();

	for (int reads = 0; reads < PMCYC_MAX_READS_; reads++) {
		if (pmcyc_kernel_ns_(PMCYC_CLOCK_RAW_) - first.ns >= ns)
			break;
	}
	return pmcyc_timer_rate_(first, pmcyc_stamp_now_(), step, error);
}

/* Sets the timer's rate and step. Fails with EIO if the timer does not run. */
static inline int pmcyc_calibrate_timer_(struct pmcyc_clock *c)
{
	const uint64_t stated = pmcyc_tick_hz();
	double measured, error;

	/* No less than the true step: a read may take longer than one. */
	c->tick_step = UINT32_MAX;
	for (int i = 0; i < 8; i++) {
		const uint64_t from = pmcyc_source_ticks_(c),
			       step = pmcyc_await_(c, from, 1) - from;

		if (!step)
			return -EIO;
		c->tick_step = step < c->tick_step ? step : c->tick_step;
	}

	c->tick_hz = PMCYC_NS_HZ_;
	if (c->source != PMCYC_SOURCE_CLOCK) {
		measured = pmcyc_measure_timer_(100000, c->tick_step, &error);
		/* A second, longer look, lest one misread condemn a good CNTFRQ. */
		if (pmcyc_distance_(measured, (double)stated) > error + measured / 1000)
			measured = pmcyc_measure_timer_(1000000, c->tick_step, &error);
		if (stated &&
		    pmcyc_distance_(measured, (double)stated) <= error + measured / 1000) {
			c->tick_hz = stated;
			pmcyc_set_now_scale_(c, (uint32_t)stated);
		} else if (measured >= 1 && measured < 1e12) {
			c->tick_hz = (uint64_t)measured;
		} else {
			return -EIO;
		}
	}
	c->ns_per_tick = 1e9 / (double)c->tick_hz;
	return 0;
}

/* The cycles just as the timer reaches a value. */
PMCYC_OUTLINE_ struct pmcyc_reading_ pmcyc_reading_at_(struct pmcyc_clock *c, uint64_t ticks)
{
	struct pmcyc_reading_ reading;

	pmcyc_prepare_(c);
	reading.ticks = pmcyc_await_(c, pmcyc_source_ticks_(c), ticks);
	reading.cycles = pmcyc_source_cycles_(c);
	return reading;
}

/* The cycles and ticks between readings with no wait between them: medians. */
static inline void pmcyc_cost_of_reading_(struct pmcyc_clock *c, double *cycles, double *ticks)
{
	struct pmcyc_reading_ last = pmcyc_reading_at_(c, 1);
	double spent[2][5];

	for (int i = 0; i < 5; i++) {
		const struct pmcyc_reading_ now = pmcyc_reading_at_(c, 1);

		spent[0][i] = (double)(int64_t)(now.cycles - last.cycles);
		spent[1][i] = (double)(int64_t)(now.ticks - last.ticks);
		last = now;
	}
	pmcyc_sort_(spent[0], 5);
	pmcyc_sort_(spent[1], 5);
	*cycles = spent[0][2];
	*ticks = spent[1][2];
}

/*
 * Cycles per tick from a source that counts; 0 if it does not. The median of
 * short intervals shrugs off a migration or a preemption. The whole run is more
 * precise, and is used where it agrees with them.
 */
static inline double pmcyc_count_ratio_(struct pmcyc_clock *c, double *spread)
{
	const uint64_t wait = pmcyc_ns_to_ticks(c, PMCYC_INTERVAL_NS_) + 1;
	double ratios[PMCYC_INTERVALS_], cycles = 0, ticks = 0, idle_cycles = 0, idle_ticks = 0;
	struct pmcyc_reading_ last;
	double median;

	/* Such a source misses its own system calls. */
	if (!(c->counts & PMCYC_COUNTS_KERNEL))
		pmcyc_cost_of_reading_(c, &idle_cycles, &idle_ticks);

	last = pmcyc_reading_at_(c, 1);
	for (int i = 0; i < PMCYC_INTERVALS_; i++) {
		const struct pmcyc_reading_ now = pmcyc_reading_at_(c, wait);
		const double more_cycles =
			(double)(int64_t)(now.cycles - last.cycles) - idle_cycles;
		const double more_ticks = (double)(int64_t)(now.ticks - last.ticks) - idle_ticks;

		ratios[i] = more_ticks > 0 ? more_cycles / more_ticks : 0;
		cycles += more_cycles;
		ticks += more_ticks;
		last = now;
	}

	pmcyc_sort_(ratios, PMCYC_INTERVALS_);
	median = ratios[PMCYC_INTERVALS_ / 2];
	if (median <= 0)
		return 0;
	*spread = (ratios[PMCYC_INTERVALS_ / 2 + 1] - ratios[PMCYC_INTERVALS_ / 2 - 1]) / median;
	if (ticks > 0 && pmcyc_distance_(cycles / ticks, median) <= (*spread + 5e-5) * median)
		return cycles / ticks;
	return median;
}

#if defined(__x86_64__) || defined(__i386__)
#define PMCYC_ADD_ "add %1, %0\n"
#else
#define PMCYC_ADD_ "add %0, %0, %1\n"
#endif

/* Not .rept: the compiler must see how long it is, to choose its branches. */
#define PMCYC_FOUR_(text) text text text text
#define PMCYC_ADD_32_ PMCYC_FOUR_(PMCYC_FOUR_(PMCYC_ADD_ PMCYC_ADD_))

/* Ticks for rounds of dependent additions: 32 each, or 160. One takes a cycle. */
PMCYC_OUTLINE_ uint64_t pmcyc_time_chain_(const struct pmcyc_clock *c, uint32_t rounds, int longer)
{
	const uint64_t start = pmcyc_await_(c, pmcyc_source_ticks_(c), 1);
	unsigned long sum = 0, addend = 1;

	if (longer) {
		for (uint32_t i = 0; i < rounds; i++)
			__asm__ __volatile__(PMCYC_ADD_32_ PMCYC_FOUR_(PMCYC_ADD_32_)
					     : "+r"(sum), "+r"(addend));
	} else {
		for (uint32_t i = 0; i < rounds; i++)
			__asm__ __volatile__(PMCYC_ADD_32_ : "+r"(sum), "+r"(addend));
	}
	pmcyc_barrier_();
	return pmcyc_source_ticks_(c) - start;
}

/* Cycles per tick with no counter. The loop's own cost cancels in the difference. */
static inline double pmcyc_chain_ratio_(const struct pmcyc_clock *c)
{
	const double step_ns = (double)c->tick_step * c->ns_per_tick;
	/* A coarse timer needs longer chains. */
	const uint32_t rounds = step_ns <= 200 ? 1200 :
				step_ns < 4000 ? (uint32_t)(6 * step_ns) :
						 24000;
	uint64_t least[2] = { UINT64_MAX, UINT64_MAX };

	for (int i = 0; i < 8; i++) {
		const uint64_t ticks = pmcyc_time_chain_(c, rounds, i & 1);

		least[i & 1] = ticks < least[i & 1] ? ticks : least[i & 1];
	}
	if (least[1] <= least[0])
		return least[1] ? 160.0 * rounds / (double)least[1] : 0;
	return 128.0 * rounds / (double)(least[1] - least[0]);
}

/* Measures the CPU's rate and the overheads. Fails with EIO, changing nothing. */
static inline int pmcyc_calibrate_cpu_(struct pmcyc_clock *c)
{
	double spread = 0, stray;
	const double ratio = c->counts ? pmcyc_count_ratio_(c, &spread) : pmcyc_chain_ratio_(c);
	const double hz = ratio * (double)c->tick_hz;

	if (!(hz >= 1 && hz < 1e12))
		return -EIO;
	c->hz = (uint64_t)(hz + 0.5);
	c->cycles_per_tick = ratio;
	c->ns_per_cycle = 1e9 / hz;
	c->tolerance = 2 * spread + 5e-4;

	stray = pmcyc_time_empty_spans_(c, &c->overhead, &c->tick_overhead);
	c->slow_overhead = c->overhead;
	c->slow_tick_overhead = c->tick_overhead;
	/* With no key, every span ends out of line. A switch puts it back: then try again. */
	for (int tries = 0; tries < 4 && c->module_key != PMCYC_NO_KEY_; tries++) {
		c->module_key = PMCYC_NO_KEY_;
		pmcyc_time_empty_spans_(c, &c->slow_overhead, &c->slow_tick_overhead);
	}
	pmcyc_recheck_source_(c, 0);
	c->slack = 1.5 * (double)c->tick_step * ratio + 2 * stray + 8;
	pmcyc_set_agreement_(c);
	return 0;
}

#endif
