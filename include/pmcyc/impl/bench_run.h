/* SPDX-License-Identifier: MIT */
/* Timing a function that is given by its address. */
#ifndef PMCYC_IMPL_BENCH_RUN_H
#define PMCYC_IMPL_BENCH_RUN_H

#include "bench_loop.h"
#include "bench_samples.h"

/*
 * All functions are called from this one place, so that differences in the calling code cannot
 * favour one of them.
 */
PMCYC_OUTLINE_ void pmcyc_bench_call_(struct pmcyc_bench *b)
{
	void (*const run)(void *) = b->run;
	void *const data = b->data;

	PMCYC_BENCH_PASS_(b)
	run(data);
}

PMCYC_API_ int pmcyc_bench_run(struct pmcyc_bench *b)
{
	if (!b->run)
		return b->result.error = -EINVAL;
	for (pmcyc_bench_prepare_(b, NULL); pmcyc_bench_next_(b);)
		pmcyc_bench_call_(b);
	return b->result.error;
}

#endif
