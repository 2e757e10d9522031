/* SPDX-License-Identifier: MIT */
/* Functions that return the properties of an open clock. */
#ifndef PMCYC_CLOCK_H
#define PMCYC_CLOCK_H

#include "impl/clock_state.h"
#include "raw.h"
#include "types/clock.h"

/* The name of a source, or null if the value is not a valid source. */
PMCYC_HOT_ const char *pmcyc_name_of(enum pmcyc_source source);

/* The source that the clock uses or, after a failed open, the last source that it tried. */
PMCYC_HOT_ enum pmcyc_source pmcyc_source_of(const struct pmcyc_clock *c);

/* The name of the source that pmcyc_source_of() returns. */
PMCYC_HOT_ const char *pmcyc_source_name(const struct pmcyc_clock *c);

/* What the source counts, as a bitwise OR of PMCYC_COUNTS_* flags. */
PMCYC_HOT_ unsigned int pmcyc_counts(const struct pmcyc_clock *c);

/* Whether spans get PMCYC_INTERRUPTED. That needs the module, and a kernel with tracepoints. */
PMCYC_HOT_ int pmcyc_reports_interrupts(const struct pmcyc_clock *c);

/* The CPU's cycles per second, as of the clock's latest spans. Any thread may call this. */
PMCYC_HOT_ uint64_t pmcyc_hz(const struct pmcyc_clock *c);

/*
 * The ticks per second of pmcyc_ticks(). This is the rate that firmware states, or the measured
 * rate if the stated one is wrong.
 */
PMCYC_HOT_ uint64_t pmcyc_timer_hz(const struct pmcyc_clock *c);

#if PMCYC_WITH_HOT_
#include "impl/clock.h"
#endif

#endif
