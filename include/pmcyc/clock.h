/* SPDX-License-Identifier: MIT */
/* What an open clock says about itself. */
#ifndef PMCYC_CLOCK_H
#define PMCYC_CLOCK_H

#include "impl/clock_state.h"
#include "raw.h"
#include "types/clock.h"

/* The name of a source, or null for a value that is none. */
PMCYC_HOT_ const char *pmcyc_name_of(enum pmcyc_source source);

/* The source that the clock opened, or the last that it tried. */
PMCYC_HOT_ enum pmcyc_source pmcyc_source_of(const struct pmcyc_clock *c);

/* The name of that source. */
PMCYC_HOT_ const char *pmcyc_source_name(const struct pmcyc_clock *c);

/* What the source counts: a sum of PMCYC_COUNTS_*. */
PMCYC_HOT_ unsigned int pmcyc_counts(const struct pmcyc_clock *c);

/* Whether spans get PMCYC_INTERRUPTED. That needs the module, and a kernel with tracepoints. */
PMCYC_HOT_ int pmcyc_reports_interrupts(const struct pmcyc_clock *c);

/* The CPU's rate, as of the clock's latest spans. Any thread may call this. */
PMCYC_HOT_ uint64_t pmcyc_hz(const struct pmcyc_clock *c);

/* The rate of pmcyc_ticks(): as stated, or as measured where that is wrong. */
PMCYC_HOT_ uint64_t pmcyc_timer_hz(const struct pmcyc_clock *c);

#if PMCYC_WITH_HOT_
#include "impl/clock.h"
#endif

#endif
