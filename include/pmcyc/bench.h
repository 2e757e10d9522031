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
#include "types/bench.h"

/*
 * Initialises a benchmark. The name is not copied. The clock must be open whenever the benchmark
 * runs.
 */
PMCYC_API_ void pmcyc_bench_init(struct pmcyc_bench *b, struct pmcyc_clock *c, const char *name);

/* Frees the raw samples. The rest of the result remains valid. */
PMCYC_API_ void pmcyc_bench_free(struct pmcyc_bench *b);

/*
 * Forces the compiler to compute this value and, if it is a pointer, the memory that it points to.
 * This macro and PMCYC_HIDE() accept numbers, pointers, vectors and structures.
 */
#define PMCYC_KEEP(...) PMCYC_KEEP_((__VA_ARGS__))

/* Makes the compiler forget this variable's value, so that it cannot optimise for that value. */
#define PMCYC_HIDE(...) PMCYC_HIDE_((__VA_ARGS__))

/*
 * Repeats the statement that follows until b->result is complete. The macro evaluates b many times.
 * To leave the loop early, use return or goto; break would only restart the current sample.
 */
#define PMCYC_BENCH_LOOP(b)                                        \
	for (pmcyc_bench_prepare_(b, NULL); pmcyc_bench_next_(b);) \
	PMCYC_BENCH_PASS_(b)

/* Times b->run, including the cost of calling it. Returns b->result.error. */
PMCYC_API_ int pmcyc_bench_run(struct pmcyc_bench *b);

/*
 * Times a->run and b->run in pairs of samples, each pair in random order, and stores a result in
 * both benchmarks. Both must use the same clock. The settings samples, repetitions, events and
 * level of "a" apply to both. If samples is set, it must be at least 20.
 */
PMCYC_API_ struct pmcyc_comparison pmcyc_bench_compare(struct pmcyc_bench *a,
						       struct pmcyc_bench *b);

/*
 * Tests whether the time of fixed->run depends on its input, by comparing a fixed input with random
 * ones. Before each sample and its setup, the buffer "input" is filled either with its original
 * contents or with random bytes. The original contents are restored at the end. The benchmark
 * "random" gets all settings except its name from "fixed".
 */
PMCYC_API_ struct pmcyc_comparison pmcyc_bench_compare_inputs(struct pmcyc_bench *fixed,
							      struct pmcyc_bench *random,
							      void *input, size_t size);

/*
 * These print results as a table, or as one line of JSON. Each returns 0, or -EIO if writing
 * failed.
 */
PMCYC_API_ int pmcyc_bench_print(const struct pmcyc_bench *benches, size_t count, FILE *out);
PMCYC_API_ int pmcyc_bench_print_json(const struct pmcyc_bench *benches, size_t count, FILE *out);
PMCYC_API_ int pmcyc_comparison_print(const struct pmcyc_comparison *result, FILE *out);
PMCYC_API_ int pmcyc_comparison_print_json(const struct pmcyc_comparison *result, FILE *out);

#include "impl/keep.h"
#if PMCYC_WITH_HOT_
#include "impl/bench_loop.h"
#endif
#if PMCYC_WITH_COLD_
#include "impl/bench_compare.h"
#include "impl/bench_json.h"
#include "impl/bench_print.h"
#include "impl/bench_run.h"
#endif

#endif
