/* SPDX-License-Identifier: MIT */
/* Part of bench.h: the settings, the result, and their memory. */
#ifndef PMCYC_BENCH_STATE_H
#define PMCYC_BENCH_STATE_H

#include "bench_events.h"

#define PMCYC_BENCH_MAX_SAMPLES 100000000U

/* In a result's flags: it took no longer than an empty loop, so the work may be gone. */
#define PMCYC_BENCH_EMPTY 0x10000U

struct pmcyc_bench_result {
	int error; /* 0; -ENODATA before a run; -ENOMEM; -EINVAL a bad setting; or as events.h */
	unsigned int flags; /* a span's, for the samples used as a whole, and PMCYC_BENCH_EMPTY */
	struct pmcyc_stats cycles, ns; /* of one repetition */
	double loop_cycles; /* of an empty repetition; not taken off, as cores overlap it */
	uint64_t repetitions; /* in each sample */
	size_t used; /* the clean samples, or all if hardly any were: the flags then say so */
	size_t migrated, preempted; /* how many were, each counted once */
	const struct pmcyc_span *samples; /* raw, in the order taken, spoiled ones included */
	size_t count;
	struct pmcyc_bench_event events[PMCYC_MAX_EVENTS]; /* if one is the error, it is first */
	size_t event_count;
	double ipc; /* instructions per cycle; 0 unless instructions were counted */
	uint64_t reserved_[8];
};

struct pmcyc_bench {
	/* Settings. 0 leaves each to the benchmark. */
	const char *name;
	double bytes, items; /* in one repetition */
	void (*run)(void *data); /* for pmcyc_bench_run() and comparisons */
	void (*setup)(void *data); /* untimed, before each sample */
	void *data;
	size_t samples; /* clean ones to take; else 1,001, or fewer once a second has passed */
	uint64_t repetitions; /* else 1 with a setup, or enough to outweigh the clock */
	double warm_up_seconds; /* else until the speed is steady: see Documentation/meters.md */
	const char *events; /* to count too, as for pmcyc_events_open(); else none */
	double level; /* a comparison's chance of a false alarm; else 0.01 */
	uint64_t steady_hz_, steady_since_, reserved_[6]; /* private */

	struct pmcyc_bench_result result;

	/* Private. */
	struct pmcyc_clock *clock_;
	enum pmcyc_source source_;
	int phase_, long_enough_;
	struct pmcyc_span *samples_;
	struct pmcyc_events *events_, *own_events_; /* a comparison shares one set */
	struct pmcyc_event_sample_ *event_samples_;
	size_t clean_;
	uint64_t since_;
};

enum pmcyc_phase_ {
	PMCYC_IDLE_,
	PMCYC_WARMING_,
	PMCYC_SAMPLING_
};

/* The name is not copied, and the clock must be open during a run. */
static inline void pmcyc_bench_init(struct pmcyc_bench *b, struct pmcyc_clock *c, const char *name)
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

/* Frees the raw samples. The rest of the result stays. */
static inline void pmcyc_bench_free(struct pmcyc_bench *b)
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

static inline int pmcyc_bench_start_events_(struct pmcyc_bench *b, struct pmcyc_events *e)
{
	struct pmcyc_bench_result *r = &b->result;
	int err = 0;

	if (!e) {
		e = b->own_events_ = (struct pmcyc_events *)malloc(sizeof(*e));
		if (!e)
			return -ENOMEM;
		err = pmcyc_bench_open_events_(e, b->events, b->clock_);
	}
	if (err) {
		memcpy(r->events[0].name, e->event[e->count].name, sizeof(r->events[0].name));
		return err;
	}
	r->event_count = e->count;
	b->events_ = e;
	b->event_samples_ = (struct pmcyc_event_sample_ *)calloc(
		2 * pmcyc_bench_wanted_(b), e->count * sizeof(*b->event_samples_));
	return b->event_samples_ ? 0 : -ENOMEM;
}

/* "shared" is another benchmark's events, or null. */
static inline int pmcyc_bench_prepare_(struct pmcyc_bench *b, struct pmcyc_events *shared)
{
	pmcyc_bench_free(b);
	memset(&b->result, 0, sizeof(b->result));
	b->phase_ = PMCYC_IDLE_;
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
	b->clean_ = 0;
	b->steady_hz_ = 0;
	b->since_ = pmcyc_now_ns(b->clock_);
	return 0;
}

#endif
