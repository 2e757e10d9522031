/* SPDX-License-Identifier: MIT */
/* Waiting for the governor to settle on a speed, and noticing if it leaves it. */
#ifndef PMCYC_IMPL_BENCH_SPEED_H
#define PMCYC_IMPL_BENCH_SPEED_H

/* Longer than a slow governor's pause between two steps, which would pass for the top speed. */
#define PMCYC_STEADY_NS_ 350e6

#define PMCYC_SHORTEST_WARM_UP_NS_ 10e6
#define PMCYC_LONGEST_WARM_UP_NS_ 3e9

static inline int pmcyc_runs_at_(const struct pmcyc_clock *c, uint64_t hz)
{
	/* An estimate of the speed is less exact than a count. */
	return pmcyc_distance_((double)pmcyc_hz(c), (double)hz) <=
	       (c->counts ? 0.01 : 0.05) * (double)hz;
}

/* Takes a sample of the warm-up, which ended at "now". Returns whether that is enough. */
static inline int pmcyc_bench_is_warm_(struct pmcyc_bench *b, struct pmcyc_span span, uint64_t now)
{
	struct pmcyc_clock *c = b->clock_;
	const double elapsed = (double)(now - b->since_);

	if (b->warm_up_seconds > 0)
		return elapsed >= b->warm_up_seconds * 1e9;

	/* Whatever shares the core lowers an estimate, so only a rise of that is a new speed. */
	if (!pmcyc_runs_at_(c, b->steady_hz_) && (c->counts || pmcyc_hz(c) > b->steady_hz_)) {
		b->steady_hz_ = pmcyc_hz(c);
		b->steady_since_ = now;
	}
	if (elapsed >= PMCYC_SHORTEST_WARM_UP_NS_ && pmcyc_runs_at_(c, c->settled_hz))
		return 1;
	if ((double)(now - b->steady_since_) >= PMCYC_STEADY_NS_) {
		/* Work that may sleep says nothing of the speed that the next benchmark gets. */
		if (!b->setup && !(span.flags & PMCYC_SPOILED))
			c->settled_hz = pmcyc_hz(c);
		return 1;
	}
	if (elapsed < PMCYC_LONGEST_WARM_UP_NS_ || elapsed < 4 * span.ns)
		return 0;
	b->result.flags |= PMCYC_RATE_CHANGED;
	return 1;
}

/* After each sample that counts. Short ones are not flagged when the speed changes between them. */
static inline void pmcyc_bench_check_speed_(struct pmcyc_bench *b)
{
	if (b->result.count == 1)
		b->steady_hz_ = pmcyc_hz(b->clock_);
	else if (!pmcyc_runs_at_(b->clock_, b->steady_hz_))
		b->result.flags |= PMCYC_RATE_CHANGED;
}

#endif
