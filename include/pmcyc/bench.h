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

#include "bench_run.h"
#include "bench_compare.h"
#include "bench_print.h"

#endif
