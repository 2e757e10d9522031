/* SPDX-License-Identifier: MIT */
/* Initialising a benchmark, preparing a run, and managing its memory. */
#ifndef PMCYC_IMPL_BENCH_STATE_H
#define PMCYC_IMPL_BENCH_STATE_H

#include "../convert.h"
#include "bench_events.h"

enum pmcyc_phase_ {
	PMCYC_IDLE_,
	PMCYC_WARMING_,
	PMCYC_SAMPLING_,
	PMCYC_COUNTING_INSTRUCTIONS_
};

PMCYC_API_ void pmcyc_bench_init(struct pmcyc_bench *b, struct pmcyc_clock *c, const char *name)
{
	memset(b, 0, sizeof(*b));
	b->name = name;
	b->clock_ = c;
	b->source_ = pmcyc_source_of(c);
	b->result.error = -ENODATA;
}

static inline void pmcyc_bench_stop_events_(struct pmcyc_bench *b)
{
	if (b->own_events_)
		pmcyc_events_close(b->own_events_);
	free(b->own_events_);
	free(b->event_samples_);
	b->events_ = b->own_events_ = NULL;
	b->event_samples_ = NULL;
}

PMCYC_API_ void pmcyc_bench_free(struct pmcyc_bench *b)
{
	pmcyc_bench_stop_events_(b);
	free(b->samples_);
	b->result.samples = b->samples_ = NULL;
	b->result.count = 0;
}

static inline size_t pmcyc_bench_wanted_(const struct pmcyc_bench *b)
{
	return b->samples ? b->samples : 1001;
}

static inline int pmcyc_bench_start_events_(struct pmcyc_bench *b, const struct pmcyc_bench *shared)
{
	struct pmcyc_bench_result *r = &b->result;
	struct pmcyc_events *e = shared ? shared->events_ : NULL;
	int err = 0;

	if (e) {
		memcpy(r->events, shared->result.events, sizeof(r->events));
	} else {
		e = b->own_events_ = (struct pmcyc_events *)malloc(sizeof(*e));
		err = e ? pmcyc_bench_open_events_(e, b->events, r->events) : -ENOMEM;
	}
	if (err || !e->count)
		return err;
	r->event_count = e->count;
	b->events_ = e;
	e->in_every_region_ = pmcyc_empty_sample_;
	e->data_ = b->clock_;
	b->event_samples_ = (struct pmcyc_event_sample_ *)calloc(
		2 * pmcyc_bench_wanted_(b), e->count * sizeof(*b->event_samples_));
	return b->event_samples_ ? 0 : -ENOMEM;
}

/* Prepares a run. If "shared" is not null, that benchmark's open events are used. */
PMCYC_SLOW_PATH_ int pmcyc_bench_prepare_(struct pmcyc_bench *b, const struct pmcyc_bench *shared)
{
	pmcyc_bench_free(b);
	memset(&b->result, 0, sizeof(b->result));
	b->phase_ = PMCYC_IDLE_;
	b->result.cpu = -1;
	b->result.instructions = -1;
	b->result.error = -EINVAL;
	if ((b->samples && b->samples < PMCYC_FEWEST_SAMPLES_) ||
	    b->samples > PMCYC_BENCH_MAX_SAMPLES || !(b->level >= 0 && b->level < 1) ||
	    !(b->bytes >= 0 && b->items >= 0 && b->warm_up_seconds >= 0))
		return b->result.error;

	/* There is room for as many spoiled samples as clean ones. */
	b->samples_ = (struct pmcyc_span *)calloc(2 * pmcyc_bench_wanted_(b), sizeof(*b->samples_));
	b->result.error = !b->samples_ ? -ENOMEM :
			  b->events    ? pmcyc_bench_start_events_(b, shared) :
					 0;
	if (b->result.error)
		return b->result.error;
	b->result.error = -ENODATA;
	b->result.samples = b->samples_;
	b->result.repetitions = b->repetitions ? b->repetitions : 1;
	b->phase_ = PMCYC_WARMING_;
	b->long_enough_ = b->repetitions || b->setup ? 3 : 0;
	b->unspoiled_ = 0;
	b->warm_up_ = pmcyc_begin_warm_up_(b->clock_->speed.rate.ratio);
	b->since_ = pmcyc_now_ns(b->clock_);
	return 0;
}

#endif
