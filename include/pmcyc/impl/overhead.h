/* SPDX-License-Identifier: MIT */
/* What an empty span costs, which every span leaves out. */
#ifndef PMCYC_IMPL_OVERHEAD_H
#define PMCYC_IMPL_OVERHEAD_H

enum {
	PMCYC_EMPTY_SPANS_ = 21,
	PMCYC_OVERHEAD_CHECKS_ = 3
};

/* The median step from one span to the next: a lasting change of cost does not widen it. */
static inline double pmcyc_jitter_(const double cycles[PMCYC_EMPTY_SPANS_])
{
	double steps[PMCYC_EMPTY_SPANS_ - 1];

	for (int i = 1; i < PMCYC_EMPTY_SPANS_; i++)
		steps[i - 1] = pmcyc_distance_(cycles[i], cycles[i - 1]);
	pmcyc_sort_(steps, PMCYC_EMPTY_SPANS_ - 1);
	return steps[PMCYC_EMPTY_SPANS_ / 2];
}

/* Times empty spans through the very code that times real ones. */
PMCYC_OUTLINE_ void pmcyc_run_empty_spans_(struct pmcyc_clock *c, double *cycles, double *ticks,
					   int count)
{
	for (int i = 0; i < count; i++) {
		struct pmcyc_reading_ last;
		const struct pmcyc_mark mark = pmcyc_read_start_(c, 1);

		pmcyc_read_end_(c, mark.epoch_, 1, &last);
		cycles[i] = (double)(last.cycles - mark.cycles_);
		ticks[i] = (double)(last.ticks - mark.ticks_);
	}
}

static inline int pmcyc_counter_lost_(const struct pmcyc_clock *c, double cycles)
{
	return c->counts && (cycles < 1 || cycles >= 1e9);
}

/* Finds one overhead. Returns how far the two counters stray from each other, in cycles. */
PMCYC_OUTLINE_ double pmcyc_time_empty_spans_(struct pmcyc_clock *c,
					      struct pmcyc_overhead_ *overhead)
{
	double cycles[PMCYC_EMPTY_SPANS_], ticks[PMCYC_EMPTY_SPANS_], lags[PMCYC_EMPTY_SPANS_];
	double sum = 0, count = 0, jitter;

	pmcyc_run_empty_spans_(c, cycles, ticks, PMCYC_EMPTY_SPANS_);
	for (int i = 0; i < PMCYC_EMPTY_SPANS_; i++)
		lags[i] = c->counts ? ticks[i] * c->cycles_per_tick - cycles[i] : 0;
	jitter = pmcyc_jitter_(cycles);
	pmcyc_sort_(cycles, PMCYC_EMPTY_SPANS_);
	pmcyc_sort_(ticks, PMCYC_EMPTY_SPANS_);
	pmcyc_sort_(lags, PMCYC_EMPTY_SPANS_);
	if (pmcyc_counter_lost_(c, cycles[PMCYC_EMPTY_SPANS_ / 2]))
		return 0;

	/* A fraction of a tick shows only in a mean; interrupted spans stay out of it. */
	for (int i = 0; i < PMCYC_EMPTY_SPANS_; i++) {
		if (ticks[i] <= ticks[PMCYC_EMPTY_SPANS_ / 2] + (double)c->tick_step) {
			sum += ticks[i];
			count++;
		}
	}
	c->jitter = jitter;
	overhead->counted = (uint64_t)cycles[PMCYC_EMPTY_SPANS_ / 2];
	overhead->timed = (sum / count - c->timer_read) * c->cycles_per_tick;
	return lags[PMCYC_EMPTY_SPANS_ - 4] - lags[2];
}

/* Finds both overheads and the slack. The rate must be up to date. */
PMCYC_OUTLINE_ void pmcyc_measure_overhead_(struct pmcyc_clock *c)
{
	const double stray = pmcyc_time_empty_spans_(c, &c->overhead);

	c->slow_overhead = c->overhead;
	/* Force the slow path, to time it. A context switch undoes that: then try again. */
	for (int tries = 0; tries < 4 && c->inline_rseq_value != PMCYC_NEVER_INLINE_; tries++) {
		c->inline_rseq_value = PMCYC_NEVER_INLINE_;
		pmcyc_time_empty_spans_(c, &c->slow_overhead);
	}
	pmcyc_recheck_source_(c, 0);
	c->slack_ticks = (float)(1.5 * (double)c->tick_step + 2 * stray / c->cycles_per_tick);
	/* An exit to the host does not take the same time twice. */
	c->slack_cycles = (float)(8 + 2 * c->jitter + (c->trapped ? c->overhead.timed / 16 : 0));
	pmcyc_set_rate_(c, c->cycles_per_tick, 0);
}

/* A system call's cost varies from call to call. Steps of a cycle lead to its median. */
static inline void pmcyc_move_overhead_towards_(struct pmcyc_clock *c, double cycles)
{
	const int step =
		(cycles > (double)c->overhead.counted) - (cycles < (double)c->overhead.counted);

	c->overhead.counted += (uint64_t)step;
	c->overhead.timed += step;
	c->slow_overhead = c->overhead;
}

/* Whether one of a few empty spans comes out empty, in cycles and, if asked, in ticks. */
static inline int pmcyc_overhead_holds_(struct pmcyc_clock *c, int in_ticks)
{
	for (int i = 0; i < PMCYC_OVERHEAD_CHECKS_; i++) {
		double cycles, ticks;

		pmcyc_run_empty_spans_(c, &cycles, &ticks, 1);
		if (pmcyc_counter_lost_(c, cycles))
			return 1;
		if (c->source == PMCYC_SOURCE_PERF_SYSCALL)
			pmcyc_move_overhead_towards_(c, cycles);
		if (pmcyc_distance_(cycles, (double)c->overhead.counted) <= 2 * c->jitter + 3 &&
		    (!in_ticks || pmcyc_distance_(ticks, pmcyc_empty_ticks_(c, &c->overhead)) <=
					  pmcyc_noise_(c) / 2))
			return 1;
	}
	return 0;
}

/*
 * The overhead does not stay as calibrated. Another core type has its own, and a
 * system call's is higher while the kernel keeps a thread's SVE registers. So it
 * is checked after a move or a change of speed, and after each span that was read
 * by system calls. What looks like another overhead is often another speed.
 */
PMCYC_OUTLINE_ void pmcyc_follow_overhead_(struct pmcyc_clock *c)
{
	/* Only the ticks show it, where the kernel's cycles are not counted. */
	const int in_ticks = c->misses_time || c->check_overhead;

	c->check_overhead = 0;
	if (pmcyc_overhead_holds_(c, in_ticks) || (pmcyc_probe_(c) && pmcyc_overhead_holds_(c, 1)))
		return;
	pmcyc_measure_overhead_(c);
}

#endif
