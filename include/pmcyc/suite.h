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
 * The benchmarks may be spread over many files. They run sorted by file name, then by line.
 */
#ifndef PMCYC_SUITE_H
#define PMCYC_SUITE_H

#include "bench.h"

/*
 * Registers void function(struct pmcyc_bench *b). The function receives an initialised benchmark,
 * and must run it.
 */
#define PMCYC_BENCHMARK(function) PMCYC_REGISTER_(#function, function, NULL, 0, 0, 0, __LINE__)

/*
 * Registers void function(struct pmcyc_bench *b, size_t size) once for each size, under the name
 * "function/size". The sizes are first, first * factor and so on, and finally last.
 */
#define PMCYC_BENCHMARK_SWEEP(function, first, last, factor) \
	PMCYC_REGISTER_(#function, NULL, function, first, last, factor, __LINE__)

/*
 * Defines main(); use it in exactly one file. The program exits with 0 on success, 1 if a benchmark
 * has no result, or 2 for a usage error.
 */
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
