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
#include "impl/bench_compare.h"
#include "impl/bench_json.h"
#include "impl/bench_print.h"
#include "impl/bench_run.h"
#endif

#endif
