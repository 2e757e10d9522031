/* SPDX-License-Identifier: MIT */
/* Waiting for the governor to settle on a speed, and noticing if the speed changes afterwards. */
#ifndef PMCYC_IMPL_BENCH_SPEED_H
#define PMCYC_IMPL_BENCH_SPEED_H

#include "../clock.h"
#include "../types/bench.h"
#include "warm_up.h"

/* Even at a speed that is known to be steady, caches and predictors need this long. */
#define PMCYC_SHORTEST_WARM_UP_NS_ 10e6

/*
 * A smaller change of speed does not matter to a benchmark. The second limit is for sources with no
 * counter, whose estimate of the speed is noisier.
 */
#define PMCYC_BENCH_SPEED_WITHIN_ 0.01
#define PMCYC_BENCH_ESTIMATE_WITHIN_ 0.05

static inline struct pmcyc_rate_ pmcyc_bench_rate_(const struct pmcyc_clock *c, double ratio)
{
	const struct pmcyc_rate_ rate = { ratio, pmcyc_counts(c) ? PMCYC_BENCH_SPEED_WITHIN_ :
								   PMCYC_BENCH_ESTIMATE_WITHIN_ };

	return rate;
}

/* Takes a sample of the warm-up, which ended at "now". Returns whether the warm-up is over. */
static inline int pmcyc_bench_is_warm_(struct pmcyc_bench *b, struct pmcyc_span span, uint64_t now)
{
	struct pmcyc_clock *c = b->clock_;
	const double elapsed = (double)(now - b->since_);

	if (b->warm_up_seconds > 0)
		return elapsed >= b->warm_up_seconds * 1e9;
	pmcyc_add_to_warm_up_(&b->warm_up_, now - b->since_,
			      pmcyc_bench_rate_(c, c->speed.rate.ratio));
	if (elapsed >= PMCYC_SHORTEST_WARM_UP_NS_ &&
	    pmcyc_is_steady_(&b->warm_up_, PMCYC_STEADY_NS_,
			     pmcyc_bench_rate_(c, c->settled_ratio))) {
		/*
		 * Work that may sleep does not show the speed at which the next benchmark will run.
		 */
		if (!b->setup && !(span.flags & PMCYC_SPOILED))
			c->settled_ratio = c->speed.rate.ratio;
		return 1;
	}
	/*
	 * If samples are very long, allow time for a few, because it takes two to detect a change.
	 */
	if (elapsed < PMCYC_LONGEST_WARM_UP_NS_ || elapsed < 4 * span.ns)
		return 0;
	b->result.flags |= PMCYC_RATE_CHANGED;
	return 1;
}

/*
 * Called after each sample that follows the warm-up. If the speed changes between two short
 * samples, neither span is flagged, so this flags the result.
 */
static inline void pmcyc_bench_check_speed_(struct pmcyc_bench *b)
{
	const struct pmcyc_clock *c = b->clock_;

	if (b->result.count == 1)
		b->warm_up_.level = c->speed.rate.ratio;
	else if (pmcyc_is_off_level_(b->warm_up_.level, pmcyc_bench_rate_(c, c->speed.rate.ratio)))
		b->result.flags |= PMCYC_RATE_CHANGED;
}

#endif
