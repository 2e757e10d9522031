/* SPDX-License-Identifier: MIT */
/* What an empty span costs, which every span leaves out. It is kept for each build. */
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

static inline int pmcyc_is_counting_(const struct pmcyc_clock *c)
{
	return c->counts && c->has_counter && !c->page->reads_fail;
}

/* Changes when reads take another path, and so have another cost. */
static inline uint8_t pmcyc_path_of_reads_(const struct pmcyc_clock *c)
{
	return (uint8_t)((c->has_counter && !c->page->reads_fail) | (c->page->routines != NULL)
									    << 1);
}

/* Times empty spans through the very code that times real ones. */
static inline void pmcyc_run_empty_spans_(struct pmcyc_clock *c, struct pmcyc_site_ site,
					  double *cycles, double *ticks, int count)
{
	for (int i = 0; i < count; i++) {
		const struct pmcyc_reading_ span = site.empty_span(c);

		cycles[i] = pmcyc_is_counting_(c) ? (double)span.cycles : 0;
		ticks[i] = (double)span.ticks;
	}
}

static inline int pmcyc_counter_lost_(const struct pmcyc_clock *c, double cycles)
{
	return pmcyc_is_counting_(c) && (cycles < 1 || cycles >= 1e9);
}

/* Finds one overhead. Returns how far the two counters stray from each other in cycles, or -1. */
PMCYC_OUTLINE_ double pmcyc_time_empty_spans_(struct pmcyc_clock *c, struct pmcyc_site_ site,
					      struct pmcyc_overhead_ *overhead)
{
	double cycles[PMCYC_EMPTY_SPANS_], ticks[PMCYC_EMPTY_SPANS_], lags[PMCYC_EMPTY_SPANS_];
	double sum = 0, count = 0, jitter;

	pmcyc_run_empty_spans_(c, site, cycles, ticks, PMCYC_EMPTY_SPANS_);
	for (int i = 0; i < PMCYC_EMPTY_SPANS_; i++)
		lags[i] = pmcyc_is_counting_(c) ? ticks[i] * c->cycles_per_tick - cycles[i] : 0;
	jitter = pmcyc_jitter_(cycles);
	pmcyc_sort_(cycles, PMCYC_EMPTY_SPANS_);
	pmcyc_sort_(ticks, PMCYC_EMPTY_SPANS_);
	pmcyc_sort_(lags, PMCYC_EMPTY_SPANS_);
	if (pmcyc_counter_lost_(c, cycles[PMCYC_EMPTY_SPANS_ / 2]))
		return -1;

	/* A fraction of a tick shows only in a mean; interrupted spans stay out of it. */
	for (int i = 0; i < PMCYC_EMPTY_SPANS_; i++) {
		if (ticks[i] <= ticks[PMCYC_EMPTY_SPANS_ / 2] + (double)c->tick_step) {
			sum += ticks[i];
			count++;
		}
	}
	c->jitter = jitter;
	/* From the quartiles, which a few interrupted spans do not move. */
	c->page->deviation =
		0.6 * (cycles[PMCYC_EMPTY_SPANS_ * 3 / 4] - cycles[PMCYC_EMPTY_SPANS_ / 4]);
	overhead->counted = (uint64_t)cycles[PMCYC_EMPTY_SPANS_ / 2];
	overhead->timed = (sum / count - c->timer_read) * c->cycles_per_tick;
	return lags[PMCYC_EMPTY_SPANS_ - 4] - lags[2];
}

static inline void pmcyc_save_overheads_(struct pmcyc_clock *c)
{
	c->page->builds[c->build].overhead = c->overhead;
	c->page->builds[c->build].slow_overhead = c->slow_overhead;
	pmcyc_open_build_(c, &c->page->builds[c->build]);
}

/* Times spans that end as they do after a signal. A switch undoes that: then it tries again. */
static inline void pmcyc_measure_slow_overhead_(struct pmcyc_clock *c, struct pmcyc_site_ site)
{
#if PMCYC_HAVE_COUNTER
	const int64_t cleared = (int64_t)((uintptr_t)&c->page->zero - (uintptr_t)pmcyc_thread_());
	int64_t *const offset = &c->page->reads[PMCYC_READ_LAST_].word_offset;

	for (int tries = 0; tries < 4 && *offset != cleared && pmcyc_prepare_(c); tries++) {
		*offset = cleared;
		pmcyc_time_empty_spans_(c, site, &c->slow_overhead);
	}
	*offset = c->page->reads[PMCYC_READ_FIRST_].word_offset;
#else
	(void)c;
	(void)site;
#endif
}

/* Finds the slack, and both overheads of this site's build. The rate must be up to date. */
PMCYC_OUTLINE_ void pmcyc_measure_overhead_(struct pmcyc_clock *c, struct pmcyc_site_ site)
{
	const double stray = pmcyc_time_empty_spans_(c, site, &c->overhead);

	if (stray < 0 || c->measured_path != pmcyc_path_of_reads_(c))
		return;
	c->slow_overhead = c->overhead;
	pmcyc_measure_slow_overhead_(c, site);
	c->slack_ticks = (float)(1.5 * (double)c->tick_step + 2 * stray / c->cycles_per_tick);
	/* An exit to the host does not take the same time twice. */
	c->slack_cycles = (float)(8 + 2 * c->jitter + (c->trapped ? c->overhead.timed / 16 : 0));
	c->build = site.build;
	pmcyc_save_overheads_(c);
	pmcyc_set_rate_(c, c->cycles_per_tick, 0);
}

/* Makes c->overhead and c->slow_overhead those of this site. The first span of a build measures them. */
static inline void pmcyc_select_overhead_(struct pmcyc_clock *c, struct pmcyc_site_ site)
{
	const struct pmcyc_build_ *build = &c->page->builds[site.build];

	if (c->measured_path != pmcyc_path_of_reads_(c)) {
		c->measured_path = pmcyc_path_of_reads_(c);
		pmcyc_forget_overheads_(c);
	}
	if (build->window) {
		c->build = site.build;
		c->overhead = build->overhead;
		c->slow_overhead = build->slow_overhead;
	} else {
		pmcyc_measure_overhead_(c, site);
	}
}

/* A system call's cost varies from call to call. Steps of a cycle lead to its median. */
static inline void pmcyc_move_overhead_towards_(struct pmcyc_clock *c, double cycles)
{
	const int step =
		(cycles > (double)c->overhead.counted) - (cycles < (double)c->overhead.counted);
	const double off = pmcyc_distance_(cycles, (double)c->overhead.counted);
	const double most = 8 * c->page->deviation + 8; /* an interrupt is not the call's noise */

	c->page->deviation += ((off < most ? off : most) - c->page->deviation) / 32;
	c->overhead.counted += (uint64_t)step;
	c->overhead.timed += step;
	c->slow_overhead = c->overhead;
	pmcyc_save_overheads_(c);
}

/* PMCYC_BELOW_NOISE, if an empty span could have come out as long as these cycles. */
static inline unsigned int pmcyc_noise_flag_(const struct pmcyc_clock *c, uint64_t cycles)
{
	return c->source == PMCYC_SOURCE_PERF_SYSCALL && (double)cycles <= 3 * c->page->deviation ?
		       PMCYC_BELOW_NOISE :
		       0;
}

/* Whether one of a few empty spans comes out empty, in cycles and, if asked, in ticks. */
static inline int pmcyc_overhead_holds_(struct pmcyc_clock *c, struct pmcyc_site_ site,
					int in_ticks)
{
	/* Out of line, two files of one build can differ by a few instructions. */
	const double leeway = c->page->reads[PMCYC_READ_LAST_].code ? 3 : 8;

	for (int i = 0; i < PMCYC_OVERHEAD_CHECKS_; i++) {
		double cycles, ticks;

		pmcyc_run_empty_spans_(c, site, &cycles, &ticks, 1);
		if (pmcyc_counter_lost_(c, cycles) || c->measured_path != pmcyc_path_of_reads_(c) ||
		    (c->counts && !pmcyc_is_counting_(c)))
			return 1;
		if (c->source == PMCYC_SOURCE_PERF_SYSCALL)
			pmcyc_move_overhead_towards_(c, cycles);
		if (pmcyc_distance_(cycles, (double)c->overhead.counted) <=
			    2 * c->jitter + leeway &&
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
PMCYC_OUTLINE_ void pmcyc_follow_overhead_(struct pmcyc_clock *c, struct pmcyc_site_ site)
{
	/* Only the ticks show it, where the kernel's cycles are not counted. */
	const int in_ticks = c->misses_time || c->check_overhead;

	c->check_overhead = 0;
	if (pmcyc_overhead_holds_(c, site, in_ticks) ||
	    (pmcyc_probe_(c) && pmcyc_overhead_holds_(c, site, 1)))
		return;
	pmcyc_forget_overheads_(c);
	pmcyc_measure_overhead_(c, site);
}

#endif
