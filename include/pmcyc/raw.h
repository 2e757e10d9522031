/* SPDX-License-Identifier: MIT */
/*
 * The bare counters. Nothing here is checked.
 *
 * Where PMCYC_HAVE_COUNTER is 0, there is neither register, and all four reads
 * give the nanoseconds of CLOCK_MONOTONIC.
 */
#ifndef PMCYC_RAW_H
#define PMCYC_RAW_H

#include "sys.h"

/* This CPU's cycles, in one instruction. Without the module it raises SIGILL. */
PMCYC_INLINE_ uint64_t pmcyc_read(void)
{
#if PMCYC_HAVE_COUNTER
	uint64_t cycles;

	__asm__ __volatile__("mrs %0, pmccntr_el0" : "=r"(cycles));
	return cycles;
#else
	return pmcyc_kernel_ns_(PMCYC_CLOCK_MONOTONIC_);
#endif
}

/* The generic timer: the same on every CPU, and always readable. */
PMCYC_INLINE_ uint64_t pmcyc_ticks(void)
{
#if PMCYC_HAVE_COUNTER
	uint64_t ticks;

	__asm__ __volatile__("mrs %0, cntvct_el0" : "=r"(ticks));
	return ticks;
#else
	return pmcyc_kernel_ns_(PMCYC_CLOCK_MONOTONIC_);
#endif
}

/* The timer's rate as firmware states it, which can be wrong or 0. */
PMCYC_INLINE_ uint64_t pmcyc_tick_hz(void)
{
#if PMCYC_HAVE_COUNTER
	uint64_t hz;

	__asm__ __volatile__("mrs %0, cntfrq_el0" : "=r"(hz));
	return hz & UINT32_MAX;
#else
	return 1000000000U;
#endif
}

PMCYC_INLINE_ void pmcyc_barrier_(void)
{
#if PMCYC_HAVE_COUNTER
	__asm__ __volatile__("isb" : : : "memory");
#else
	__asm__ __volatile__("" : : : "memory");
#endif
}

/* As pmcyc_read(), but not before the instructions ahead of it. */
PMCYC_INLINE_ uint64_t pmcyc_read_ordered(void)
{
	pmcyc_barrier_();
	return pmcyc_read();
}

/* As pmcyc_ticks(), but not before the instructions ahead of it. */
PMCYC_INLINE_ uint64_t pmcyc_ticks_ordered(void)
{
	pmcyc_barrier_();
	return pmcyc_ticks();
}

#endif
