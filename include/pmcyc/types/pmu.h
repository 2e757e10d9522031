/* SPDX-License-Identifier: MIT */
/* The types and constants of pmu.h. */
#ifndef PMCYC_TYPES_PMU_H
#define PMCYC_TYPES_PMU_H

#include <stdint.h>

#include "clock.h"

/* These have the values of the kernel's PERF_TYPE_*. */
enum pmcyc_event_type {
	PMCYC_TYPE_HARDWARE = 0,
	PMCYC_TYPE_SOFTWARE = 1,
	PMCYC_TYPE_CACHE = 3,
	PMCYC_TYPE_RAW = 4
};

struct pmcyc_event_id {
	uint32_t type; /* for struct perf_event_attr */
	int32_t code; /* the PMU's code for the event, or -1 if the kernel must choose it */
	uint64_t config; /* for struct perf_event_attr */
};

enum pmcyc_support {
	PMCYC_UNSUPPORTED,
	PMCYC_SUPPORTED,
	PMCYC_UNVERIFIED /* the event will open, but counts 0 if the core lacks it */
};

#define PMCYC_EVENT_NAME_MAX 127
#define PMCYC_ONLY_USER 1U
#define PMCYC_ONLY_KERNEL 2U

/* One event of a list such as "cycles,{l1d_cache,r3:u},armv8_pmuv3_0/event=0x8/k". */
struct pmcyc_event_spec {
	char label[PMCYC_EVENT_NAME_MAX + 1]; /* as it was typed */
	char name[PMCYC_EVENT_NAME_MAX + 1]; /* without the PMU and the modifier */
	char pmu[PMCYC_EVENT_NAME_MAX + 1]; /* empty for every PMU */
	unsigned int only; /* PMCYC_ONLY_*, or 0 */
	int follows; /* nonzero if this event is in the same group as the previous one */
};

struct pmcyc_event_parser {
	const char *at; /* the parser's position in the text */
	const char *error; /* a message that says what is wrong at that position, or null */
	int in_group_, group_has_events_;
};

/* What read() gives with PERF_FORMAT_TOTAL_TIME_ENABLED and _RUNNING. Times are nanoseconds. */
struct pmcyc_event_totals {
	uint64_t count, enabled, running;
};

struct pmcyc_scaled {
	double count;
	double share; /* the fraction of the time during which the event had a counter */
};

#endif
