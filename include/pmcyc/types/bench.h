/* SPDX-License-Identifier: MIT */
/* The types and constants of bench.h. */
#ifndef PMCYC_TYPES_BENCH_H
#define PMCYC_TYPES_BENCH_H

#include "../impl/warm_up.h"
#include "clock.h"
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
	size_t used; /* the clean samples, or more if too few were clean: the flags then say so */
	size_t migrated, preempted; /* how many were, each counted once */
	const struct pmcyc_span *samples; /* raw, in the order taken, spoiled ones included */
	size_t count;
	struct pmcyc_bench_event events[PMCYC_MAX_EVENTS];
	size_t event_count;
	double ipc; /* instructions per cycle; 0 unless instructions were counted */
	double instructions; /* beyond an empty loop's, if it is as fast as one and they can be counted; else -1 */
	uint64_t hz; /* the CPU's rate, at the end */
	int32_t cpu; /* where it ended, or -1 */
	uint32_t
		interrupted; /* how many samples were, of those that neither migrated nor were preempted */
	uint32_t reserved_[10];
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
	uint64_t counts_left_, reserved_[5]; /* private */
	double least_work_, least_loops_; /* private */

	struct pmcyc_bench_result result;

	/* Private. */
	struct pmcyc_clock *clock_;
	enum pmcyc_source source_;
	int phase_, long_enough_;
	struct pmcyc_span *samples_;
	struct pmcyc_events *events_, *own_events_; /* a comparison shares one set */
	struct pmcyc_event_sample_ *event_samples_;
	size_t unspoiled_;
	uint64_t since_;
	struct pmcyc_warm_up_ warm_up_;
};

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

#endif
