/* SPDX-License-Identifier: MIT */
/*
 * Learning the core's speed from the reads that spans make anyway. Pure arithmetic.
 *
 * A short span cannot tell one speed from another. But it ends with a reading
 * of both counters, and the clock keeps an earlier one. While the cycles and
 * ticks since then agree, the rate is confirmed, and there is nothing to do.
 * Once they do not, the time between the two readings, called a stretch, is a
 * measurement of the rate. One stretch may hold a change of speed or a pause of
 * the counter, so a new rate takes a series of stretches that agree.
 */
#ifndef PMCYC_IMPL_LEARN_H
#define PMCYC_IMPL_LEARN_H

/* Lengths, as multiples of the slack. */
#define PMCYC_SHORTEST_STRETCH_ 16
#define PMCYC_LONGEST_SERIES_ 1024 /* older stretches fade, so that a small change shows */

/* A span of this length gives a rate by itself. */
#define PMCYC_LONG_SPAN_NS_ 250e3

enum pmcyc_rate_state_ {
	PMCYC_RATE_IN_DOUBT_,
	PMCYC_RATE_CONFIRMED_,
	PMCYC_RATE_REPLACED_
};

/* Unless the rate is confirmed at this reading, pmcyc_rate_held_() fails from now on. */
static inline void pmcyc_keep_(struct pmcyc_clock *c, struct pmcyc_reading_ now, uint64_t epoch,
			       int confirmed)
{
	c->kept_cycles = now.cycles;
	c->kept_ticks = now.ticks;
	c->kept_epoch = epoch;
	c->kept_bias = c->agree_window / 2 - pmcyc_excess_(c, now.cycles, now.ticks, 0);
	c->kept_window = confirmed ? c->agree_window : 0;
}

/* The slack in ticks. */
static inline double pmcyc_noise_(const struct pmcyc_clock *c)
{
	return c->slack / c->cycles_per_tick;
}

/*
 * Adds a stretch to the series, or starts another with it. Returns whether it
 * agreed with a series that was long enough to tell.
 */
static inline int pmcyc_extend_series_(struct pmcyc_clock *c, struct pmcyc_stretch_ stretch)
{
	struct pmcyc_stretch_ *series = &c->series;
	const double noise = pmcyc_noise_(c), longest = PMCYC_LONGEST_SERIES_ * noise;
	const double times = series->cycles > 0 ? stretch.cycles / series->cycles : 0;
	const double allowed =
		noise + (noise + series->error) * times + PMCYC_WANDER_ * stretch.ticks;
	const int agrees = pmcyc_distance_(series->ticks * times, stretch.ticks) <= allowed;
	const int told = agrees && series->ticks >= PMCYC_SHORTEST_STRETCH_ * noise;
	const double weight = !agrees ? 0 : series->ticks > longest ? longest / series->ticks : 1;

	series->cycles = weight * series->cycles + stretch.cycles;
	series->ticks = weight * series->ticks + stretch.ticks;
	series->error = weight * series->error + stretch.error;
	c->longest_stretch *= weight;
	if (stretch.ticks > c->longest_stretch)
		c->longest_stretch = stretch.ticks;
	return told;
}

/*
 * Takes the series' rate if it is another one, or more precise. Returns whether
 * it is another. It is as precise as a measurement of "ticks" would be.
 */
static inline int pmcyc_take_series_(struct pmcyc_clock *c, double ticks, uint64_t now)
{
	const double ratio = c->series.cycles / c->series.ticks;
	const double tolerance =
		PMCYC_WANDER_ + 2 * pmcyc_noise_(c) / ticks + c->series.error / c->series.ticks;
	const double change = pmcyc_distance_(ratio / c->cycles_per_tick, 1);
	const int replaced = change > tolerance + c->tolerance;

	if (change > tolerance || tolerance < c->tolerance) {
		c->tolerance = tolerance;
		c->check_overhead |= (uint8_t)replaced;
		pmcyc_set_rate_(c, ratio, now);
	}
	return replaced;
}

/* A span as a stretch. Its error is that of the overhead, which does not average out. */
static inline struct pmcyc_stretch_ pmcyc_stretch_of_(const struct pmcyc_clock *c, uint64_t cycles,
						      uint64_t ticks,
						      const struct pmcyc_overhead_ *overhead)
{
	const struct pmcyc_stretch_ stretch = { (double)cycles - (double)overhead->counted +
							overhead->timed,
						(double)(int64_t)ticks - c->timer_read,
						pmcyc_noise_(c) / 8 };

	return stretch;
}

/*
 * Learns from a reading that was made in c->epoch, and from the span that it
 * ends; that has 0 cycles if there is none. Where the counter misses some of the
 * thread's time, a stretch can confirm the rate but cannot give a new one.
 */
static inline enum pmcyc_rate_state_ pmcyc_learn_(struct pmcyc_clock *c, struct pmcyc_reading_ now,
						  struct pmcyc_stretch_ span)
{
	const double noise = pmcyc_noise_(c), shortest = PMCYC_SHORTEST_STRETCH_ * noise;
	struct pmcyc_stretch_ stretch = { (double)(int64_t)(now.cycles - c->kept_cycles),
					  (double)(int64_t)(now.ticks - c->kept_ticks), 0 };
	/* A sleep stops the counter, and another CPU has another one. */
	const int unbroken = c->kept_epoch == c->epoch && stretch.cycles > 0 && stretch.ticks >= 0;
	/* Not if spans within it have taught the clock already. */
	const int is_long = span.ticks * c->ns_per_tick >= PMCYC_LONG_SPAN_NS_ &&
			    (!unbroken || stretch.ticks + noise >= span.ticks);
	double expected, off;
	int replaced = 0;

	if (pmcyc_rate_held_(c, now))
		return PMCYC_RATE_CONFIRMED_;
	c->kept_window = 0;
	if (!unbroken || is_long)
		stretch = span;
	else if (stretch.ticks < shortest)
		return PMCYC_RATE_IN_DOUBT_;

	expected = stretch.cycles / c->cycles_per_tick;
	off = pmcyc_distance_(expected, stretch.ticks);
	if (!c->misses_time && expected > 0 &&
	    expected < PMCYC_MAX_SPEEDUP_ * (stretch.ticks + noise) &&
	    stretch.ticks < PMCYC_MAX_SPEEDUP_ * (expected + noise)) {
		const int told = pmcyc_extend_series_(c, stretch);
		/* The longest stretch may hide a pause that the others are too short to show. */
		const double others = c->series.ticks - c->longest_stretch;

		if (is_long && off > stretch.ticks / 200)
			replaced = pmcyc_take_series_(c, c->series.ticks, now.ticks);
		else if (told && others > 0)
			replaced = pmcyc_take_series_(c, others, now.ticks);
	}

	/* A stretch that only the wander explains could also end in a change: wait for another. */
	pmcyc_keep_(c, now, c->epoch, !replaced && stretch.ticks >= shortest && off <= noise);
	if (replaced)
		return PMCYC_RATE_REPLACED_;
	return stretch.ticks >= shortest && off <= noise + PMCYC_WANDER_ / 2 * stretch.ticks ?
		       PMCYC_RATE_CONFIRMED_ :
		       PMCYC_RATE_IN_DOUBT_;
}

#endif
