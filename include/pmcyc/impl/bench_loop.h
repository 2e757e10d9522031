/* SPDX-License-Identifier: MIT */
/* The loop that times one sample. It is inlined around the work. */
#ifndef PMCYC_IMPL_BENCH_LOOP_H
#define PMCYC_IMPL_BENCH_LOOP_H

#include "../events.h"
#include "../span.h"
#include "../types/bench.h"

PMCYC_SLOW_PATH_ int pmcyc_bench_prepare_(struct pmcyc_bench *b, const struct pmcyc_bench *shared);
PMCYC_SLOW_PATH_ int pmcyc_bench_next_(struct pmcyc_bench *b);
PMCYC_SLOW_PATH_ void pmcyc_bench_take_(struct pmcyc_bench *b, struct pmcyc_span span);

struct pmcyc_bench_pass_ {
	uint64_t left;
	struct pmcyc_clock *clock;
	struct pmcyc_mark mark;
};

PMCYC_INLINE_ struct pmcyc_bench_pass_ pmcyc_bench_start_(const struct pmcyc_bench *b)
{
	struct pmcyc_bench_pass_ pass;

	pass.left = b->result.repetitions;
	pass.clock = b->clock_;
	/*
	 * Tell the compiler that the count is never 0, so that it omits the test before the first
	 * repetition.
	 */
	if (!pass.left)
		__builtin_unreachable();
	if (b->events_)
		pmcyc_events_begin(b->events_);
	pass.mark = pmcyc_begin(pass.clock);
	return pass;
}

/*
 * Whether to run another repetition. The memory clobber keeps the compiler from carrying values in
 * memory over from one repetition to the next.
 */
PMCYC_INLINE_ int pmcyc_bench_again_(struct pmcyc_bench *b, const struct pmcyc_bench_pass_ *pass)
{
	struct pmcyc_reading_ last;

	__asm__ __volatile__("" : : : "memory");
	if (PMCYC_LIKELY_(pass->left))
		return 1;
	last = pmcyc_read_last_(pass->clock, 1);
	/*
	 * End the events before finishing the span, or they would count the clock's checks of its
	 * rate.
	 */
	if (b->events_)
		pmcyc_events_end(b->events_);
	pmcyc_bench_take_(b, pmcyc_span_until_(pass->clock, pass->mark, last));
	return 0;
}

#define PMCYC_BENCH_PASS_(b)                                               \
	for (struct pmcyc_bench_pass_ pmcyc_pass_ = pmcyc_bench_start_(b); \
	     pmcyc_bench_again_(b, &pmcyc_pass_); pmcyc_pass_.left--)

#if PMCYC_WITH_COLD_
#include "bench_samples.h"
#endif

#endif
