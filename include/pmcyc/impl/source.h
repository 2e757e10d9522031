/* SPDX-License-Identifier: MIT */
/* Reading any source, out of line. */
#ifndef PMCYC_IMPL_SOURCE_H
#define PMCYC_IMPL_SOURCE_H

/* What this clock calls ticks: the source "clock" has the kernel's nanoseconds. */
PMCYC_INLINE_ uint64_t pmcyc_source_ticks_(const struct pmcyc_clock *c)
{
	if (c->source == PMCYC_SOURCE_CLOCK)
		return pmcyc_kernel_ns_(PMCYC_CLOCK_MONOTONIC_);
	return pmcyc_ticks();
}

/* The source's count, or PMCYC_NO_CYCLES_. */
PMCYC_INLINE_ uint64_t pmcyc_source_cycles_(struct pmcyc_clock *c)
{
#if PMCYC_HAVE_COUNTER
	if (c->counts & PMCYC_COUNTS_THREAD) {
		const uint64_t cycles = c->source == PMCYC_SOURCE_PERF ?
						pmcyc_perf_read_(c) :
						pmcyc_perf_read_syscall_(c);

		c->page->reads_fail = cycles == PMCYC_NO_CYCLES_;
		return cycles;
	}
	if (c->source == PMCYC_SOURCE_MODULE && c->has_counter)
		return pmcyc_module_read_();
#else
	(void)c;
#endif
	return PMCYC_NO_CYCLES_;
}

/* The two ends of a span. The timer is read outside the cycles, if at all. */
PMCYC_SLOW_PATH_ struct pmcyc_reading_ pmcyc_read_first_(struct pmcyc_clock *c, int timed)
{
	struct pmcyc_reading_ first;

	pmcyc_barrier_();
	first.ticks = timed || !c->counts ? pmcyc_source_ticks_(c) : 0;
	first.cycles = pmcyc_source_cycles_(c);
	pmcyc_barrier_();
	return first;
}

PMCYC_SLOW_PATH_ struct pmcyc_reading_ pmcyc_read_last_(struct pmcyc_clock *c, int timed)
{
	struct pmcyc_reading_ last;

	pmcyc_barrier_();
	last.cycles = pmcyc_source_cycles_(c);
	last.ticks = timed || !c->counts ? pmcyc_source_ticks_(c) : 0;
	return last;
}

#endif
