/* SPDX-License-Identifier: MIT */
/*
 * Timing a piece of code.
 *
 *	struct pmcyc_bench b;
 *
 *	pmcyc_bench_init(&b, &clock, "checksum");
 *	b.bytes = size;
 *	PMCYC_BENCH_LOOP(&b)
 *		PMCYC_KEEP(checksum(data, size));
 *	pmcyc_bench_print(&b, 1, stdout);
 *	pmcyc_bench_free(&b);
 */
#ifndef PMCYC_BENCH_H
#define PMCYC_BENCH_H

#include <stdio.h>

#include "../pmcyc.h"
#include "events.h"

#define PMCYC_BENCH_MAX_SAMPLES 100000000U

/* In a result's flags: it took no longer than an empty loop, and no count of instructions shows work. */
#define PMCYC_BENCH_EMPTY 0x10000U

/* Of the samples, by rank. */
struct pmcyc_stats {
	double median;
	double low, high; /* the median's 95% interval */
	double min, p90, p99, max;
	double reserved_[3];
};

struct pmcyc_bench_event {
	char name[40];
	struct pmcyc_stats count; /* in one repetition */
	unsigned int flags; /* PMCYC_EVENT_*; with NOT_COUNTED, the figures mean nothing */
	int error; /* why it could not be opened, as from pmcyc_events_open(); or 0 */
	unsigned int reserved_[2];
};

struct pmcyc_bench_result {
	int error; /* 0; -ENODATA before a run; -ENOMEM; -EINVAL a bad setting; -E2BIG too many events */
	unsigned int flags; /* a span's, for the samples used as a whole, and PMCYC_BENCH_EMPTY */
	struct pmcyc_stats cycles, ns; /* of one repetition */
	double loop_cycles; /* of an empty repetition; not taken off, as cores overlap it */
	uint64_t repetitions; /* in each sample */
	size_t used; /* the clean samples, or all if hardly any were: the flags then say so */
	size_t migrated, preempted; /* how many were, each counted once */
	const struct pmcyc_span *samples; /* raw, in the order taken, spoiled ones included */
	size_t count;
	struct pmcyc_bench_event events[PMCYC_MAX_EVENTS];
	size_t event_count;
	double ipc; /* instructions per cycle; 0 unless instructions were counted */
	double instructions; /* beyond an empty loop's, if it is as fast as one and they can be counted; else -1 */
	uint64_t hz; /* the CPU's rate, at the end */
	int32_t cpu; /* where it ended, or -1 */
	uint32_t reserved_[11];
};

struct pmcyc_bench {
	/* Settings. Each may be 0, for its default. */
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
	uint64_t steady_hz_, steady_since_, counts_left_, reserved_[3]; /* private */
	double least_work_, least_loops_; /* private */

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

/* The name is not copied, and the clock must be open during a run. */
PMCYC_API_ void pmcyc_bench_init(struct pmcyc_bench *b, struct pmcyc_clock *c, const char *name);

/* Frees the raw samples. The rest of the result stays. */
PMCYC_API_ void pmcyc_bench_free(struct pmcyc_bench *b);

/*
 * The compiler must compute this value and, if it is a pointer, what it points to.
 * This and the next take numbers, pointers, vectors and structures.
 */
#define PMCYC_KEEP(...) PMCYC_KEEP_((__VA_ARGS__))

/* The compiler forgets what this variable holds. */
#define PMCYC_HIDE(...) PMCYC_HIDE_((__VA_ARGS__))

/*
 * Runs the statement that follows until b->result is in. It evaluates b often.
 * To give up early, use return or goto: break would start the sample again.
 */
#define PMCYC_BENCH_LOOP(b)                                        \
	for (pmcyc_bench_prepare_(b, NULL); pmcyc_bench_next_(b);) \
	PMCYC_BENCH_PASS_(b)

/* Times b->run, with the call included. Returns b->result.error. */
PMCYC_API_ int pmcyc_bench_run(struct pmcyc_bench *b);

struct pmcyc_comparison {
	int error; /* as in a result, or -EBUSY if too few pairs were clean to tell */
	int differ; /* whether chance is within level */
	double chance; /* at most, of seeing such a difference if there were none */
	double level;
	struct pmcyc_stats difference; /* the second's cycles less the first's, over the pairs */
	size_t pairs;
	const struct pmcyc_bench *first, *second;
	uint64_t reserved_[8];
};

/*
 * Times a->run and b->run in pairs, each pair in random order, and leaves a
 * result in both. They must share a clock. The first's samples, repetitions,
 * events and level hold for both; samples, if set, must be 20 or more.
 */
PMCYC_API_ struct pmcyc_comparison pmcyc_bench_compare(struct pmcyc_bench *a,
						       struct pmcyc_bench *b);

/*
 * Whether the time of fixed->run depends on its input. Before each sample and
 * its setup, "input" gets what it holds now, or random bytes; it is put back at
 * the end. "random" takes every setting but its name from "fixed".
 */
PMCYC_API_ struct pmcyc_comparison pmcyc_bench_compare_inputs(struct pmcyc_bench *fixed,
							      struct pmcyc_bench *random,
							      void *input, size_t size);

/* As a table, or as one line of JSON. Each returns 0, or -EIO if writing failed. */
PMCYC_API_ int pmcyc_bench_print(const struct pmcyc_bench *benches, size_t count, FILE *out);
PMCYC_API_ int pmcyc_bench_print_json(const struct pmcyc_bench *benches, size_t count, FILE *out);
PMCYC_API_ int pmcyc_comparison_print(const struct pmcyc_comparison *result, FILE *out);
PMCYC_API_ int pmcyc_comparison_print_json(const struct pmcyc_comparison *result, FILE *out);

#include "impl/keep.h"
#if PMCYC_WITH_HOT_
#include "impl/bench_loop.h"
#endif
#if PMCYC_WITH_COLD_
#include "impl/stats.h"
#include "impl/json_text.h"
#include "impl/bench_events.h"
#include "impl/bench_state.h"
#include "impl/bench_empty.h"
#include "impl/bench_result.h"
#include "impl/bench_speed.h"
#include "impl/bench_run.h"
#include "impl/bench_compare.h"
#include "impl/bench_print.h"
#include "impl/bench_machine.h"
#include "impl/bench_json.h"
#endif

#endif
