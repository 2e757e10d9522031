/* SPDX-License-Identifier: MIT */
/* What an open clock says about itself. */
#ifndef PMCYC_IMPL_CLOCK_H
#define PMCYC_IMPL_CLOCK_H

PMCYC_HOT_ const char *pmcyc_name_of(enum pmcyc_source source)
{
	static const char *const names[PMCYC_SOURCES] = {
		"module", "perf", "perf-syscall", "timer", "clock",
	};

	return (unsigned int)source < PMCYC_SOURCES ? names[source] : NULL;
}

PMCYC_HOT_ enum pmcyc_source pmcyc_source_of(const struct pmcyc_clock *c)
{
	return (enum pmcyc_source)c->source;
}

PMCYC_HOT_ const char *pmcyc_source_name(const struct pmcyc_clock *c)
{
	return pmcyc_name_of(pmcyc_source_of(c));
}

PMCYC_HOT_ unsigned int pmcyc_counts(const struct pmcyc_clock *c)
{
	return c->counts;
}

PMCYC_HOT_ uint64_t pmcyc_hz(const struct pmcyc_clock *c)
{
	return __atomic_load_n(&c->hz, __ATOMIC_RELAXED);
}

PMCYC_HOT_ uint64_t pmcyc_timer_hz(const struct pmcyc_clock *c)
{
	return c->tick_hz;
}

#endif
