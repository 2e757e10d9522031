/* SPDX-License-Identifier: MIT */
/*
 * The machine's PMUs, and the names of events, for programs that call
 * perf_event_open() themselves. To count around some code, events.h is enough.
 */
#ifndef PMCYC_PMU_H
#define PMCYC_PMU_H

#include "clock.h"

/* Returns how many there are; or -ENODEV none, -E2BIG too many, or -errno from sysfs. */
PMCYC_API_ int pmcyc_find_pmus(struct pmcyc_pmu pmus[PMCYC_MAX_PMUS]);

/* A name such as "Cortex-A72" for the value of a core's MIDR_EL1, or null. */
PMCYC_API_ const char *pmcyc_core_name(uint32_t midr);

/* These have the values of the kernel's PERF_TYPE_*. */
enum pmcyc_event_type {
	PMCYC_TYPE_HARDWARE = 0,
	PMCYC_TYPE_SOFTWARE = 1,
	PMCYC_TYPE_CACHE = 3,
	PMCYC_TYPE_RAW = 4
};

struct pmcyc_event_id {
	uint32_t type; /* for struct perf_event_attr */
	int32_t code; /* the core's own, or -1 if it is for the kernel to choose */
	uint64_t config; /* for struct perf_event_attr */
};

/*
 * Takes one of perf's generic names, a common event of the architecture, or a code
 * (r11, 0x11). Returns 0, -ENOENT for another name, or -ERANGE for a code above 0xffff.
 */
PMCYC_API_ int pmcyc_event_by_name(const char *name, struct pmcyc_event_id *id);
PMCYC_API_ struct pmcyc_event_id pmcyc_event_by_code(uint32_t code);

/* Each of those names in turn, from index 0; null after the last. Aliases follow one another. */
PMCYC_API_ const char *pmcyc_known_event(size_t index, struct pmcyc_event_id *id);

/* The architecture's name for a code, or null if it is no common event. */
PMCYC_API_ const char *pmcyc_common_event_name(uint32_t code);

/* Names are the same in any letter case, and with "-" for "_". */
PMCYC_API_ int pmcyc_same_event_name(const char *a, const char *b);

/* The letters to add, drop or change to make one name of the other, for offering the nearest. */
PMCYC_API_ size_t pmcyc_event_name_distance(const char *a, const char *b);

enum pmcyc_support {
	PMCYC_UNSUPPORTED,
	PMCYC_SUPPORTED,
	PMCYC_UNVERIFIED /* it will open, and count 0 if the core lacks it */
};

PMCYC_API_ enum pmcyc_support pmcyc_pmu_has(const struct pmcyc_pmu *pmu, uint32_t code);

/* Sets the type and config to ask perf for on this PMU, which may be null. Opening can still fail. */
PMCYC_API_ enum pmcyc_support pmcyc_event_for_pmu(const struct pmcyc_event_id *id,
						  const struct pmcyc_pmu *pmu,
						  struct pmcyc_event_id *request);

/* Whether this -errno from perf_event_open() means that the machine has no such event. */
PMCYC_API_ int pmcyc_is_no_such_event(int err);

#define PMCYC_EVENT_NAME_MAX 127
#define PMCYC_ONLY_USER 1U
#define PMCYC_ONLY_KERNEL 2U

/* One event of a list such as "cycles,{l1d_cache,r3:u},armv8_pmuv3_0/event=0x8/k". */
struct pmcyc_event_spec {
	char label[PMCYC_EVENT_NAME_MAX + 1]; /* as it was typed */
	char name[PMCYC_EVENT_NAME_MAX + 1]; /* without the PMU and the modifier */
	char pmu[PMCYC_EVENT_NAME_MAX + 1]; /* empty for every PMU */
	unsigned int only; /* PMCYC_ONLY_*, or 0 */
	int follows; /* it is in one group with the event before it */
};

struct pmcyc_event_parser {
	const char *at; /* how far it has come */
	const char *error; /* what is wrong there, in words; or null */
	int in_group_, group_has_events_;
};

/* Begins on a list, in which commas or blanks part the events. The text is not copied. */
PMCYC_API_ struct pmcyc_event_parser pmcyc_parse_events(const char *text);

/* Returns 1 for an event, 0 at the end, or -EINVAL. It does not look the name up. */
PMCYC_API_ int pmcyc_next_event(struct pmcyc_event_parser *parser, struct pmcyc_event_spec *spec);

/* Whether the event names this PMU, or none. "pmu" may be null. */
PMCYC_API_ int pmcyc_event_is_for(const struct pmcyc_event_spec *spec, const struct pmcyc_pmu *pmu);

/* What read() gives with PERF_FORMAT_TOTAL_TIME_ENABLED and _RUNNING. Times are nanoseconds. */
struct pmcyc_event_totals {
	uint64_t count, enabled, running;
};

struct pmcyc_scaled {
	double count;
	double share; /* of the time, the part in which the event had a counter */
};

/* The count between two readings, scaled up for multiplexing. Both are 0 if it never ran. */
PMCYC_API_ struct pmcyc_scaled pmcyc_scale_count(struct pmcyc_event_totals first,
						 struct pmcyc_event_totals last);

#if PMCYC_WITH_COLD_
#include "impl/pmu_list.h"
#include "impl/core_names.h"
#include "impl/event_tables.h"
#include "impl/event_names.h"
#include "impl/event_parser.h"
#endif

#endif
