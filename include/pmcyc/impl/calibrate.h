/* SPDX-License-Identifier: MIT */
/*
 * The short calibration behind pmcyc_open(). It stays busy throughout,
 * because most cores stop counting cycles when idle. Every wait is bounded by a
 * count of reads as well as by time, in case the timer is what is broken.
 */
#ifndef PMCYC_IMPL_CALIBRATE_H
#define PMCYC_IMPL_CALIBRATE_H

#define PMCYC_INTERVALS_ 7
#define PMCYC_INTERVAL_NS_ 125000
#define PMCYC_TIMER_READS_ 32
#define PMCYC_QUICK_READINGS_ 6
#define PMCYC_SHORTEST_EXIT_NS_ 200 /* from a guest to its host and back */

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

/* Whether CNTFRQ agrees with a measurement of the timer's rate, to 0.1% beyond that one's error. */
static inline int pmcyc_stated_rate_holds_(uint64_t stated, double measured, double error)
{
	return stated && pmcyc_distance_(measured, (double)stated) <= error + measured / 1000;
}

/* Nanoseconds per tick, with 64 bits on each side of the point. */
static inline void pmcyc_set_now_scale_(struct pmcyc_clock *c, uint32_t tick_hz)
{
	const uint64_t high = (PMCYC_NS_HZ_ % tick_hz) << 32, low = (high % tick_hz) << 32;

	c->ns_whole = PMCYC_NS_HZ_ / tick_hz;
	c->ns_fraction = ((high / tick_hz) << 32) + (low + tick_hz - 1) / tick_hz;
}

/* The ticks that one read of the timer takes. */
static inline double pmcyc_timer_read_(const struct pmcyc_clock *c)
{
	uint64_t least = UINT64_MAX;

	for (int tries = 0; tries < 2; tries++) {
		const uint64_t start = pmcyc_source_ticks_(c);
		uint64_t ticks = 0;

		for (int reads = 0; reads < PMCYC_TIMER_READS_; reads++)
			ticks = pmcyc_source_ticks_(c) - start;
		least = ticks < least ? ticks : least;
	}
	return (double)least / PMCYC_TIMER_READS_;
}

/* No less than the true step, as a read may take longer than one; 0 if the timer does not run. */
static inline uint64_t pmcyc_step_of_timer_(const struct pmcyc_clock *c)
{
	uint64_t least = UINT32_MAX;

	for (int i = 0; i < 8 && least; i++) {
		const uint64_t from = c ? pmcyc_source_ticks_(c) : pmcyc_ticks();
		uint64_t step = 0;

		for (int reads = 0; reads < PMCYC_MAX_READS_ && !step; reads++) {
			pmcyc_barrier_();
			step = (c ? pmcyc_source_ticks_(c) : pmcyc_ticks()) - from;
		}
		least = step < least ? step : least;
	}
	return least;
}

/* The generic timer's rate: CNTFRQ if that holds, and then pmcyc_now_ns() uses it; else as measured. */
static inline double pmcyc_check_stated_rate_(struct pmcyc_clock *c, uint64_t step)
{
	const uint64_t stated = pmcyc_tick_hz();
	double error, measured = pmcyc_measure_timer_(100000, step, &error);

	/* Measure again for longer, so that one misread does not reject a good CNTFRQ. */
	if (!pmcyc_stated_rate_holds_(stated, measured, error))
		measured = pmcyc_measure_timer_(1000000, step, &error);
	if (!pmcyc_stated_rate_holds_(stated, measured, error))
		return measured;
	pmcyc_set_now_scale_(c, (uint32_t)stated);
	return (double)stated;
}

/* Sets the timer's rate, step and cost. Fails with EIO if the timer does not run. */
static inline int pmcyc_calibrate_timer_(struct pmcyc_clock *c)
{
	c->tick_step = pmcyc_step_of_timer_(c);
	if (!c->tick_step)
		return -EIO;
	c->tick_hz = PMCYC_NS_HZ_;
	if (c->source != PMCYC_SOURCE_CLOCK) {
		const double measured = pmcyc_check_stated_rate_(c, c->tick_step);

		if (!(measured >= 1 && measured < 1e12))
			return -EIO;
		c->tick_hz = (uint64_t)measured;
	} else if (PMCYC_HAVE_COUNTER) {
		/* For pmcyc_now_ns() alone, which must be the same with every source. */
		const uint64_t step = pmcyc_step_of_timer_(NULL);

		if (step)
			pmcyc_check_stated_rate_(c, step);
	}
	c->ns_per_tick = 1e9 / (double)c->tick_hz;
	c->timer_read = pmcyc_timer_read_(c);
	return 0;
}

/* The cycles just as the timer reaches a value. */
PMCYC_OUTLINE_ struct pmcyc_reading_ pmcyc_reading_at_(struct pmcyc_clock *c, uint64_t ticks)
{
	struct pmcyc_reading_ reading;

	pmcyc_prepare_(c);
	reading.ticks = pmcyc_wait_ticks_(c, pmcyc_source_ticks_(c), ticks);
	reading.cycles = pmcyc_source_cycles_(c);
	return reading;
}

/* The mean cycles and ticks between readings with no wait. The quickest try had no interrupt. */
static inline void pmcyc_cost_of_reading_(struct pmcyc_clock *c, double *cycles, double *ticks)
{
	struct pmcyc_reading_ last = pmcyc_reading_at_(c, 1);
	uint64_t least = UINT64_MAX;

	for (int tries = 0; tries < 3; tries++) {
		const struct pmcyc_reading_ first = last;

		for (int i = 0; i < PMCYC_QUICK_READINGS_; i++)
			last = pmcyc_reading_at_(c, 1);
		if (last.ticks - first.ticks >= least)
			continue;
		least = last.ticks - first.ticks;
		*cycles = (double)(int64_t)(last.cycles - first.cycles) / PMCYC_QUICK_READINGS_;
		*ticks = (double)least / PMCYC_QUICK_READINGS_;
	}
}

/* Whether the PMU's registers are emulated, as in a KVM guest. The timer's are not. */
static inline int pmcyc_is_trapped_(const struct pmcyc_clock *c)
{
#if PMCYC_HAVE_COUNTER
	if (pmcyc_under_valgrind_())
		return 0;
#endif
	/* Many things can make a few tries slow, but one quick try rules an exit out. */
	for (int tries = 0; tries < 24; tries++) {
		const uint64_t start = pmcyc_ticks_ordered();
		double ticks;

#if PMCYC_HAVE_COUNTER
		for (int reads = 0; reads < 4; reads++)
			pmcyc_counter_is_readable_();
#endif
		ticks = (double)(pmcyc_ticks_ordered() - start) - c->timer_read;
		if (ticks * c->ns_per_tick <= 4 * PMCYC_SHORTEST_EXIT_NS_)
			return 0;
	}
	return 1;
}

/*
 * Cycles per tick from a source that counts; 0 if it does not. The median of
 * short intervals is not moved by a migration or a preemption. The whole run is more
 * precise, and is used where it agrees with them.
 */
static inline double pmcyc_count_ratio_(struct pmcyc_clock *c, double *spread)
{
	const uint64_t wait = pmcyc_ns_to_ticks(c, PMCYC_INTERVAL_NS_) + 1;
	double ratios[PMCYC_INTERVALS_], cycles = 0, ticks = 0, read_cycles = 0, read_ticks = 0;
	struct pmcyc_reading_ last;
	double median;

	/* Such a counter misses a part of each reading, so one is taken off each interval. */
	if (c->misses_time)
		pmcyc_cost_of_reading_(c, &read_cycles, &read_ticks);

	last = pmcyc_reading_at_(c, 1);
	for (int i = 0; i < PMCYC_INTERVALS_; i++) {
		const struct pmcyc_reading_ now = pmcyc_reading_at_(c, wait);
		const double more_cycles =
			(double)(int64_t)(now.cycles - last.cycles) - read_cycles;
		const double more_ticks = (double)(int64_t)(now.ticks - last.ticks) - read_ticks;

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

/*
 * The least ticks of a short chain and of a long one. A step of the speed, or an interrupt,
 * can spoil a single try, so it goes on until another has come close to each.
 */
static inline void pmcyc_time_chains_(const struct pmcyc_clock *c, uint32_t rounds,
				      uint64_t least[2])
{
	int repeated[2] = { 0, 0 };

	least[0] = least[1] = UINT64_MAX;
	for (int i = 0; i < 8 || (i < 20 && !(repeated[0] && repeated[1])); i++) {
		const int longer = i & 1;
		uint64_t ticks, close;

		pmcyc_wait_ticks_(c, pmcyc_source_ticks_(c), 1);
		ticks = pmcyc_time_chain_(c, rounds, longer);
		close = ticks / 500 + 2 * c->tick_step;
		if (ticks + close < least[longer])
			repeated[longer] = 0;
		else if (ticks <= least[longer] + close)
			repeated[longer] = 1;
		if (ticks < least[longer])
			least[longer] = ticks;
	}
}

/* Cycles per tick with no counter. The two chains' difference shows what the loop itself costs. */
static inline double pmcyc_chain_ratio_(struct pmcyc_clock *c)
{
	const double step_ns = (double)c->tick_step * c->ns_per_tick;
	/* A coarse timer needs longer chains. */
	const uint32_t rounds = step_ns <= 200 ? 1200 :
				step_ns < 4000 ? (uint32_t)(6 * step_ns) :
						 24000;
	uint64_t least[2];

	pmcyc_time_chains_(c, rounds, least);
	if (least[1] > least[0]) {
		const double cycles = 128.0 * (double)least[1] / (double)(least[1] - least[0]);

		/* A loop adds a few cycles. More means that the speed changed between the chains. */
		if (pmcyc_distance_(cycles, 165) <= 7)
			c->round_cycles = (float)cycles;
	}
	return least[1] ? (double)c->round_cycles * rounds / (double)least[1] : 0;
}

/* Measures the CPU's rate and the overheads. Fails with EIO, changing nothing. */
static inline int pmcyc_calibrate_cpu_(struct pmcyc_clock *c)
{
	double spread = 0;
	const double ratio = c->counts ? pmcyc_count_ratio_(c, &spread) : pmcyc_chain_ratio_(c);
	const double hz = ratio * (double)c->tick_hz;
	struct pmcyc_reading_ reading;
	uint64_t epoch;

	if (!(hz >= 1 && hz < 1e12))
		return -EIO;
	c->tolerance = 2 * spread + PMCYC_WANDER_;
	c->probe_gap = (uint32_t)pmcyc_probe_gap_(c);
	pmcyc_set_rate_(c, ratio, pmcyc_source_ticks_(c));

	/* The governor may have stepped in the meantime. */
	pmcyc_prepare_(c);
	epoch = c->epoch;
	reading = pmcyc_read_now_(c);
	pmcyc_probe_(c);
	pmcyc_forget_overheads_(c);
	pmcyc_select_overhead_(c, pmcyc_this_site_(0));
	c->check_overhead = 0;
	if (c->counts)
		pmcyc_keep_(c, reading, epoch, reading.cycles != PMCYC_NO_CYCLES_);
	return 0;
}

#endif
