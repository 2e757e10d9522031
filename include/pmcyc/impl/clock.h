/* SPDX-License-Identifier: MIT */
/* Functions that return the properties of an open clock. */
#ifndef PMCYC_IMPL_CLOCK_H
#define PMCYC_IMPL_CLOCK_H

#include "clock_state.h"

PMCYC_HOT_ const char *pmcyc_name_of(enum pmcyc_source source)
{
	static const char *const names[PMCYC_SOURCES] = {
		"module", "perf", "perf-syscall", "timer", "clock",
	};

	return (unsigned int)source < PMCYC_SOURCES ? names[source] : NULL;
}

PMCYC_HOT_ enum pmcyc_source pmcyc_source_of(const struct pmcyc_clock *c)
{
	return c->source.kind;
}

PMCYC_HOT_ const char *pmcyc_source_name(const struct pmcyc_clock *c)
{
	return pmcyc_name_of(pmcyc_source_of(c));
}

PMCYC_HOT_ unsigned int pmcyc_counts(const struct pmcyc_clock *c)
{
	return c->source.counts;
}

PMCYC_HOT_ int pmcyc_reports_interrupts(const struct pmcyc_clock *c)
{
	return c->source.thread_page != NULL;
}

PMCYC_HOT_ uint64_t pmcyc_hz(const struct pmcyc_clock *c)
{
	return __atomic_load_n(&c->speed.hz, __ATOMIC_RELAXED);
}

PMCYC_HOT_ uint64_t pmcyc_timer_hz(const struct pmcyc_clock *c)
{
	return c->timer.hz;
}

#endif
