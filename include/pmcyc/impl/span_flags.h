/* SPDX-License-Identifier: MIT */
/* Compares a span's cycles with its ticks, and sets its time and flags. Pure arithmetic. */
#ifndef PMCYC_IMPL_SPAN_FLAGS_H
#define PMCYC_IMPL_SPAN_FLAGS_H

/* No core runs this many times faster or slower than when its rate was last measured. */
#define PMCYC_MAX_SPEEDUP_ 64

/* A real clock's rate moves by about 100 ppm either way. Up to this share, it has not changed. */
#define PMCYC_WANDER_ 5e-4

/* In a virtual machine, the share of a span that the host may take with no flag. */
#define PMCYC_HOSTS_SHARE_ 0.05

PMCYC_INLINE_ uint64_t pmcyc_less_overhead_(uint64_t cycles, uint64_t overhead)
{
	return cycles > overhead ? cycles - overhead : 0;
}

static inline double pmcyc_distance_(double a, double b)
{
	return a > b ? a - b : b - a;
}

static inline void pmcyc_sort_(double *values, unsigned int count)
{
	for (unsigned int i = 1; i < count; i++) {
		const double value = values[i];
		unsigned int j = i;

		for (; j > 0 && values[j - 1] > value; j--)
			values[j] = values[j - 1];
		values[j] = value;
	}
}

/* How far a reading of the timer may be off: a step, and the unevenness of a read. */
static inline double pmcyc_timer_error_(const struct pmcyc_clock *c)
{
	return (double)c->tick_step + c->timer_read / 2;
}

/* The ticks of an empty span at the present rate. */
static inline double pmcyc_empty_ticks_(const struct pmcyc_clock *c,
					const struct pmcyc_overhead_ *overhead)
{
	return c->timer_read + overhead->timed / c->cycles_per_tick;
}

/* The cycles that this value of the timer stands for. The count goes on when the rate changes. */
static inline uint64_t pmcyc_estimate_(const struct pmcyc_clock *c, uint64_t ticks)
{
	return (uint64_t)((double)ticks * c->cycles_per_tick) + c->estimate_offset;
}

/* Sets what the inline paths need of a build whose overheads are known. */
static inline void pmcyc_open_build_(const struct pmcyc_clock *c, struct pmcyc_build_ *build)
{
	const double empty = pmcyc_empty_ticks_(c, &build->overhead) * c->cycles_per_tick;

	build->window = c->agree_window + 1;
	build->subtracted = c->source == PMCYC_SOURCE_TIMER ? (uint64_t)(int64_t)(empty + 0.5) :
							      build->overhead.counted;
}

/* Sets the cycles per tick from the tick "now" on, and all that depends on them. */
static inline void pmcyc_set_rate_(struct pmcyc_clock *c, double ratio, uint64_t now)
{
	const double one = (double)(1U << PMCYC_AGREE_SHIFT_), hz = ratio * (double)c->tick_hz;
	double lag;

	if (c->hz)
		c->estimate_offset = pmcyc_estimate_(c, now) - (uint64_t)((double)now * ratio);
	__atomic_store_n(&c->hz, hz < 1 ? 1 : (uint64_t)(hz + 0.5), __ATOMIC_RELAXED);
	c->cycles_per_tick = ratio;
	c->ns_per_cycle = c->ns_per_tick / ratio;
	c->slack = c->slack_ticks * ratio + c->slack_cycles;

	lag = pmcyc_empty_ticks_(c, &c->overhead) * ratio - (double)c->overhead.counted;
	c->agree_scale = 0 - (uint64_t)(ratio * one + 0.5);
	c->agree_bias = (uint64_t)(int64_t)((lag + c->slack) * one);
	c->agree_window = (uint64_t)(2 * c->slack * one);
	c->kept_window = 0;
	/* The timer's routines scale its ticks by this very rate, so the two always agree. */
	if (c->source == PMCYC_SOURCE_TIMER) {
		c->page->cycles_per_tick = 0 - c->agree_scale;
		c->agree_bias = c->kept_bias = c->agree_window / 2;
		c->kept_window = c->agree_window;
	}
	for (int i = 0; c->page && i < PMCYC_BUILDS_; i++) {
		if (c->page->builds[i].window)
			pmcyc_open_build_(c, &c->page->builds[i]);
	}
}

/* The part of an uninterrupted span's time that these cycles took. It needs no rate. */
static inline double pmcyc_share_of_ns_(const struct pmcyc_clock *c, uint64_t cycles,
					uint64_t ticks, const struct pmcyc_overhead_ *overhead)
{
	const double ns = ((double)ticks - c->timer_read) * c->ns_per_tick;

	if (ns <= 0 || overhead->timed <= 0)
		return ns > 0 ? ns : 0;
	return ns * (double)cycles / ((double)cycles + overhead->timed);
}

/*
 * Makes a span of raw differences, which include this overhead. cycles may be
 * PMCYC_NO_CYCLES_. "confirmed" says that the rate is known to hold at its end.
 */
static inline struct pmcyc_span pmcyc_make_span_(const struct pmcyc_clock *c, uint64_t cycles,
						 uint64_t ticks,
						 const struct pmcyc_overhead_ *overhead,
						 int confirmed)
{
	const double elapsed = (double)(int64_t)ticks - pmcyc_empty_ticks_(c, overhead);
	const double expected = elapsed * c->cycles_per_tick;
	const double excess = (double)cycles - (double)overhead->counted - expected;
	const double distance = pmcyc_distance_(excess, 0);
	const double timer_error = pmcyc_timer_error_(c) * c->cycles_per_tick;
	const double tolerance = c->trapped ? PMCYC_HOSTS_SHARE_ : c->tolerance;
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

	span.cycles = pmcyc_less_overhead_(cycles, overhead->counted);
	/* Reads that take long, as system calls do, would show another speed in any span. */
	confirmed |= overhead->timed >= 4 * c->slack;
	/* So would a span of several ticks, unless it matches the timer as well as that can tell. */
	confirmed |=
		distance <= timer_error && (double)span.cycles + overhead->timed >= 8 * timer_error;
	if (distance > c->slack + (elapsed > 0 ? expected * tolerance : 0))
		span.flags = PMCYC_RATE_CHANGED;
	/* Beyond the slack, the timer is the better clock, whether or not the rate held. */
	if ((confirmed && distance <= c->slack) || (int64_t)ticks < 0)
		span.ns = (double)span.cycles * c->ns_per_cycle;
	else if (distance <= c->slack || (!span.flags && !confirmed))
		span.ns = pmcyc_share_of_ns_(c, span.cycles, ticks, overhead);
	return span;
}

#endif
