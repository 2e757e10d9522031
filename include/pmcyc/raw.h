/* SPDX-License-Identifier: MIT */
/*
 * The bare counters. Nothing here is checked.
 *
 * Where PMCYC_HAVE_COUNTER is 0, there is neither register, and all four reads
 * give the nanoseconds of CLOCK_MONOTONIC.
 */
#ifndef PMCYC_RAW_H
#define PMCYC_RAW_H

#include "impl/base.h"

/* This CPU's cycles, in one instruction. Without the module it raises SIGILL. */
PMCYC_HOT_ uint64_t pmcyc_read(void);

/* As pmcyc_read(), but not before the instructions ahead of it. */
PMCYC_HOT_ uint64_t pmcyc_read_ordered(void);

/* The generic timer: the same on every CPU, and always readable. */
PMCYC_HOT_ uint64_t pmcyc_ticks(void);

/* As pmcyc_ticks(), but not before the instructions ahead of it. */
PMCYC_HOT_ uint64_t pmcyc_ticks_ordered(void);

/* The timer's rate as firmware states it, which can be wrong or 0. */
PMCYC_HOT_ uint64_t pmcyc_tick_hz(void);

#if PMCYC_WITH_HOT_
#include "impl/raw.h"
#endif

#endif
