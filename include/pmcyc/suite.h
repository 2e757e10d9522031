/* SPDX-License-Identifier: MIT */
/*
 * A program of benchmarks, with --filter, --list, --json and --events.
 *
 *	static void copy(struct pmcyc_bench *b, size_t size)
 *	{
 *		b->bytes = size;
 *		PMCYC_BENCH_LOOP(b)
 *			PMCYC_KEEP(memcpy(to, from, size));
 *	}
 *	PMCYC_BENCHMARK_SWEEP(copy, 64, 65536, 4);
 *
 *	PMCYC_SUITE_MAIN();
 *
 * Benchmarks may be in many files. They run in the order of file names and lines.
 */
#ifndef PMCYC_SUITE_H
#define PMCYC_SUITE_H

#include "bench.h"

/* Registers void function(struct pmcyc_bench *b), which gets b initialised, and must run it. */
#define PMCYC_BENCHMARK(function) PMCYC_REGISTER_(#function, function, NULL, 0, 0, 0, __LINE__)

/*
 * Registers void function(struct pmcyc_bench *b, size_t size), as "function/size", for the sizes
 * first, first * factor and so on, and for last.
 */
#define PMCYC_BENCHMARK_SWEEP(function, first, last, factor) \
	PMCYC_REGISTER_(#function, NULL, function, first, last, factor, __LINE__)

/* Defines main(), in one file. It returns 0, 1 if a benchmark has no result, or 2 for wrong usage. */
#define PMCYC_SUITE_MAIN()                                          \
	int main(int argc, char **argv)                             \
	{                                                           \
		return pmcyc_suite_main_(pmcyc_suite_, argc, argv); \
	}                                                           \
	struct pmcyc_suite_entry_ *pmcyc_suite_

#include "impl/suite_list.h"

PMCYC_SLOW_PATH_ int pmcyc_suite_main_(const struct pmcyc_suite_entry_ *list, int argc,
				       char **argv);

#if PMCYC_WITH_COLD_
#include "impl/suite_main.h"
#endif

#endif
