/* SPDX-License-Identifier: MIT */
/* The types and constants of bench.h. */
#ifndef PMCYC_TYPES_BENCH_H
#define PMCYC_TYPES_BENCH_H

#include "../impl/warm_up.h"
#include "clock.h"
#include "events.h"

#define PMCYC_BENCH_MAX_SAMPLES 100000000U

/*
 * A flag of a benchmark's result. The work took no longer than an empty loop, and no count of
 * instructions showed that there was any work, so the compiler may have removed it.
 */
#define PMCYC_BENCH_EMPTY 0x10000U

/* Statistics of the samples. All except the mean are taken by rank from the sorted samples. */
struct pmcyc_stats {
	double median;
	double low, high; /* the 95% confidence interval of the median */
	double min, p90, p99, max;
	double mean; /* includes rare, costly samples, which the median ignores */
	double reserved_[2];
};

struct pmcyc_bench_event {
	char name[40];
	struct pmcyc_stats count; /* the count in one repetition */
	/* PMCYC_EVENT_* flags. With PMCYC_EVENT_NOT_COUNTED, "count" is meaningless. */
	unsigned int flags;
	/* 0, or the error from opening this event, as pmcyc_events_open() would return it. */
	int error;
	unsigned int reserved_[2];
};

struct pmcyc_bench_result {
	/*
	 * 0 on success. Otherwise -ENODATA if the benchmark has not run yet, -ENOMEM, -EINVAL for
	 * an invalid setting, or -E2BIG for too many events.
	 */
	int error;
	/* The flags of a span, applied to the used samples as a whole, and PMCYC_BENCH_EMPTY. */
	unsigned int flags;
	struct pmcyc_stats cycles, ns; /* what one repetition took */
	/*
	 * The cycles of one repetition of an empty loop. They are not subtracted from the result,
	 * because a core runs the loop's instructions in parallel with the work.
	 */
	double loop_cycles;
	uint64_t repetitions; /* how often the work ran in each sample */
	/*
	 * How many samples the statistics are based on. Normally those are the clean samples. If
	 * too few were clean, disturbed samples are used too, and "flags" then says so.
	 */
	size_t used;
	/* How many samples migrated, and how many were preempted without migrating. */
	size_t migrated, preempted;
	/* The raw samples in the order in which they were taken, including spoiled ones. */
	const struct pmcyc_span *samples;
	size_t count;
	struct pmcyc_bench_event events[PMCYC_MAX_EVENTS];
	size_t event_count;
	double ipc; /* instructions per cycle; 0 unless instructions were counted */
	/*
	 * The instructions in one repetition, beyond those of an empty loop. This is -1 unless the
	 * work is as fast as an empty loop and instructions can be counted.
	 */
	double instructions;
	uint64_t hz; /* the CPU's cycles per second at the end of the run */
	int32_t cpu; /* the CPU on which the run ended, or -1 */
	/* How many samples were interrupted, but neither migrated nor were preempted. */
	uint32_t interrupted;
	uint32_t reserved_[10];
};

struct pmcyc_bench {
	/* The settings. Leave a setting at 0 to get its default. */
	const char *name;
	double bytes, items; /* the bytes and items that one repetition processes */
	void (*run)(void *data); /* the work, for pmcyc_bench_run() and comparisons */
	void (*setup)(void *data); /* called before each sample, and not timed */
	void *data;
	/*
	 * How many clean samples to take. The default is 1,001, or fewer once a second has passed.
	 */
	size_t samples;
	/*
	 * How often to run the work in each sample. The default is 1 if there is a setup function,
	 * and otherwise enough to make the clock's own error negligible.
	 */
	uint64_t repetitions;
	/*
	 * How long to warm up. The default is to wait until the core's speed is steady; see
	 * Documentation/meters.md.
	 */
	double warm_up_seconds;
	/* Events to count as well, listed as for pmcyc_events_open(). The default is none. */
	const char *events;
	/*
	 * The significance level of a comparison: the accepted probability of reporting a
	 * difference where there is none. The default is 0.01.
	 */
	double level;
	uint64_t counts_left_, reserved_[5]; /* private */
	double least_work_, least_loops_; /* private */

	struct pmcyc_bench_result result;

	/* Private. */
	struct pmcyc_clock *clock_;
	enum pmcyc_source source_;
	int phase_, long_enough_;
	struct pmcyc_span *samples_;
	struct pmcyc_events *events_, *own_events_; /* both sides of a comparison share one set */
	struct pmcyc_event_sample_ *event_samples_;
	size_t unspoiled_;
	uint64_t since_;
	struct pmcyc_warm_up_ warm_up_;
};

struct pmcyc_comparison {
	/* An error as in struct pmcyc_bench_result, or -EBUSY if too few pairs were clean. */
	int error;
	int differ; /* nonzero if the two differ, that is, if "chance" is at most "level" */
	/* An upper bound on the probability of seeing so large a difference if there were none. */
	double chance;
	double level;
	/*
	 * Statistics, over the pairs of samples, of the second benchmark's cycles minus the
	 * first's.
	 */
	struct pmcyc_stats difference;
	size_t pairs;
	const struct pmcyc_bench *first, *second;
	uint64_t reserved_[8];
};

#endif
