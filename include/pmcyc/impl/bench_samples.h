/* SPDX-License-Identifier: MIT */
/* Warming up, choosing the repetitions, and taking samples. */
#ifndef PMCYC_IMPL_BENCH_SAMPLES_H
#define PMCYC_IMPL_BENCH_SAMPLES_H

#include "bench_result.h"
#include "bench_speed.h"
#include "bench_state.h"

/*
 * Doubles the repetitions until three samples in a row are long enough. A single sample could be
 * long only because it ran cold.
 */
static inline void pmcyc_bench_warm_(struct pmcyc_bench *b, struct pmcyc_span span)
{
	const struct pmcyc_clock *c = b->clock_;
	/* The error of one sample: part of the overhead or, with no counter, the whole slack. */
	const double grain = pmcyc_counts(c) ? (double)c->overhead.counted / 4 : c->speed.slack;
	const uint64_t now = pmcyc_now_ns(c);

	if ((double)span.cycles >= 2000 + 200 * grain || b->repetitions || b->setup ||
	    b->result.repetitions >> 30) {
		b->long_enough_ += b->long_enough_ < 3;
	} else {
		b->long_enough_ = 0;
		b->result.repetitions *= 2;
	}
	if (b->long_enough_ == 3 && pmcyc_bench_is_warm_(b, span, now)) {
		/*
		 * The events count the span's reads of the timer too. Those take a fixed time, so
		 * their cycles must be measured at the speed at which the samples will run.
		 */
		if (b->events_)
			pmcyc_events_measure_overhead_(b->events_);
		b->phase_ = PMCYC_SAMPLING_;
		b->since_ = now;
	}
}

PMCYC_SLOW_PATH_ void pmcyc_bench_take_(struct pmcyc_bench *b, struct pmcyc_span span)
{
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
		own->flags = b->events_->event[i].flags;
		/*
		 * The clock's own system calls are within the events' region. An estimated span
		 * means that one of those calls was slow.
		 */
		if (b->clock_->source.by_call && span.flags & PMCYC_ESTIMATED &&
		    !(own->flags & PMCYC_EVENT_USER_ONLY))
			own->flags |= PMCYC_EVENT_SLOW_READ;
	}
	b->samples_[b->result.count++] = span;
	b->unspoiled_ += !(span.flags & PMCYC_SPOILED);
	b->result.interrupted += (span.flags & PMCYC_DISTURBED_) == PMCYC_INTERRUPTED;
	pmcyc_bench_check_speed_(b);
}

static inline int pmcyc_bench_enough_(const struct pmcyc_bench *b, size_t fewest)
{
	const size_t wanted = pmcyc_bench_wanted_(b);
	const size_t usable =
		b->unspoiled_ -
		(pmcyc_bench_left_out_(b) & PMCYC_INTERRUPTED ? b->result.interrupted : 0);

	if (usable >= wanted || b->result.count >= 2 * wanted)
		return 1;
	return !b->samples && (usable >= fewest || b->result.count >= 2 * fewest) &&
	       pmcyc_now_ns(b->clock_) - b->since_ >= PMCYC_NS_HZ_;
}

/* Sets up the next sample. Returns 0 once the result is complete, or an error is stored in it. */
PMCYC_SLOW_PATH_ int pmcyc_bench_next_(struct pmcyc_bench *b)
{
	if (b->phase_ == PMCYC_SAMPLING_ && pmcyc_bench_enough_(b, 11) && !pmcyc_bench_conclude_(b))
		pmcyc_bench_doubt_empty_(b);
	if (b->phase_ == PMCYC_IDLE_)
		return 0;
	if (b->setup)
		b->setup(b->data);
	/*
	 * If the clock has to ask the kernel about context switches, make it do so now, so that the
	 * events do not count those system calls.
	 */
	if (b->events_)
		pmcyc_empty_sample_(b->clock_);
	return 1;
}

#endif
