/* SPDX-License-Identifier: MIT */
/* The instructions that read the counters. */
#ifndef PMCYC_IMPL_RAW_H
#define PMCYC_IMPL_RAW_H

#include "base.h"
#include "system.h"

PMCYC_HOT_ uint64_t pmcyc_read(void)
{
#if PMCYC_HAVE_COUNTER
	uint64_t cycles;

	__asm__ __volatile__("mrs %0, pmccntr_el0" : "=r"(cycles));
	return cycles;
#else
	return pmcyc_kernel_ns_(PMCYC_CLOCK_MONOTONIC_);
#endif
}

PMCYC_HOT_ uint64_t pmcyc_ticks(void)
{
#if PMCYC_HAVE_COUNTER
	uint64_t ticks;

	__asm__ __volatile__("mrs %0, cntvct_el0" : "=r"(ticks));
	return ticks;
#else
	return pmcyc_kernel_ns_(PMCYC_CLOCK_MONOTONIC_);
#endif
}

PMCYC_HOT_ uint64_t pmcyc_tick_hz(void)
{
#if PMCYC_HAVE_COUNTER
	uint64_t hz;

	__asm__ __volatile__("mrs %0, cntfrq_el0" : "=r"(hz));
	return hz & UINT32_MAX;
#else
	return 1000000000U;
#endif
}

/* No later instruction starts until all earlier ones have completed. */
PMCYC_INLINE_ void pmcyc_barrier_(void)
{
#if defined(__ARM_ARCH) && __ARM_ARCH >= 7
	__asm__ __volatile__("isb" : : : "memory");
#elif defined(__SSE2__)
	__asm__ __volatile__("lfence" : : : "memory");
#else
	__asm__ __volatile__("" : : : "memory");
#endif
}

PMCYC_HOT_ uint64_t pmcyc_read_ordered(void)
{
	pmcyc_barrier_();
	return pmcyc_read();
}

PMCYC_HOT_ uint64_t pmcyc_ticks_ordered(void)
{
	pmcyc_barrier_();
	return pmcyc_ticks();
}

#endif
