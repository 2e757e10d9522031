/* SPDX-License-Identifier: MIT */
/* Warming up, choosing the repetitions, and taking samples. */
#ifndef PMCYC_IMPL_BENCH_RUN_H
#define PMCYC_IMPL_BENCH_RUN_H

/* Doubles the repetitions until three samples in a row are long enough: one may be cold. */
static inline void pmcyc_bench_warm_(struct pmcyc_bench *b, struct pmcyc_span span)
{
	const struct pmcyc_clock *c = b->clock_;
	const double grain = c->counts ?
				     (double)c->overhead.counted / 4 :
				     ((double)c->tick_step + pmcyc_empty_ticks_(c, &c->overhead)) *
					     c->cycles_per_tick;
	const uint64_t now = pmcyc_now_ns(c);

	if ((double)span.cycles >= 2000 + 200 * grain || b->repetitions || b->setup ||
	    b->result.repetitions >> 30) {
		b->long_enough_ += b->long_enough_ < 3;
	} else {
		b->long_enough_ = 0;
		b->result.repetitions *= 2;
	}
	if (b->long_enough_ == 3 && pmcyc_bench_is_warm_(b, span, now)) {
		b->phase_ = PMCYC_SAMPLING_;
		b->since_ = now;
	}
}

PMCYC_SLOW_PATH_ void pmcyc_bench_take_(struct pmcyc_bench *b, struct pmcyc_span span)
{
	if (b->events_)
		pmcyc_events_end(b->events_);
	if (b->phase_ == PMCYC_WARMING_) {
		pmcyc_bench_warm_(b, span);
		return;
	}
	if (b->phase_ == PMCYC_COUNTING_INSTRUCTIONS_) {
		pmcyc_bench_judge_empty_(b);
		return;
	}
	for (size_t i = 0; b->events_ && i < b->result.event_count; i++) {
		struct pmcyc_event_sample_ *own =
			&b->event_samples_[b->result.count * b->result.event_count + i];

		own->count = b->events_->event[i].count / (double)b->result.repetitions;
		own->flags = span.flags & PMCYC_SPOILED ? PMCYC_EVENT_NOT_COUNTED :
							  b->events_->event[i].flags;
	}
	b->samples_[b->result.count++] = span;
	b->clean_ += !(span.flags & PMCYC_SPOILED);
	pmcyc_bench_check_speed_(b);
}

static inline int pmcyc_bench_enough_(const struct pmcyc_bench *b, size_t fewest)
{
	const size_t wanted = pmcyc_bench_wanted_(b);

	if (b->clean_ >= wanted || b->result.count >= 2 * wanted)
		return 1;
	return !b->samples && (b->clean_ >= fewest || b->result.count >= 2 * fewest) &&
	       pmcyc_now_ns(b->clock_) - b->since_ >= PMCYC_NS_HZ_;
}

/* Sets up the next sample. Returns 0 once the result is in, or has its error. */
PMCYC_SLOW_PATH_ int pmcyc_bench_next_(struct pmcyc_bench *b)
{
	if (b->phase_ == PMCYC_SAMPLING_ && pmcyc_bench_enough_(b, 11) && !pmcyc_bench_conclude_(b))
		pmcyc_bench_doubt_empty_(b);
	if (b->phase_ == PMCYC_IDLE_)
		return 0;
	if (b->setup)
		b->setup(b->data);
	return 1;
}

/* Every function is timed from this one place, so that none gains by its caller's code. */
PMCYC_OUTLINE_ void pmcyc_bench_call_(struct pmcyc_bench *b)
{
	void (*const run)(void *) = b->run;
	void *const data = b->data;

	PMCYC_BENCH_PASS_(b)
	run(data);
}

PMCYC_API_ int pmcyc_bench_run(struct pmcyc_bench *b)
{
	if (!b->run)
		return b->result.error = -EINVAL;
	for (pmcyc_bench_prepare_(b, NULL); pmcyc_bench_next_(b);)
		pmcyc_bench_call_(b);
	return b->result.error;
}

#endif
