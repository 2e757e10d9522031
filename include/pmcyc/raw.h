/* SPDX-License-Identifier: MIT */
/*
 * Direct reads of the counter registers. These functions make no checks.
 *
 * Where PMCYC_HAVE_COUNTER is 0, neither the cycle counter nor the generic timer exists, and all
 * four read functions return CLOCK_MONOTONIC in nanoseconds.
 */
#ifndef PMCYC_RAW_H
#define PMCYC_RAW_H

#include "impl/base.h"

/* Reads this CPU's cycle counter in one instruction. Without the module, it raises SIGILL. */
PMCYC_HOT_ uint64_t pmcyc_read(void);

/* Like pmcyc_read(), but first waits for all earlier instructions to complete. */
PMCYC_HOT_ uint64_t pmcyc_read_ordered(void);

/* The generic timer: the same on every CPU, and always readable. */
PMCYC_HOT_ uint64_t pmcyc_ticks(void);

/* Like pmcyc_ticks(), but first waits for all earlier instructions to complete. */
PMCYC_HOT_ uint64_t pmcyc_ticks_ordered(void);

/* The timer's rate as firmware states it, which can be wrong or 0. */
PMCYC_HOT_ uint64_t pmcyc_tick_hz(void);

#if PMCYC_WITH_HOT_
#include "impl/raw.h"
#endif

#endif
