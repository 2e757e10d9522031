/* SPDX-License-Identifier: MIT */
/*
 * The machine's PMUs, and the names of events, for programs that call
 * perf_event_open() themselves. To count around some code, events.h is enough.
 */
#ifndef PMCYC_PMU_H
#define PMCYC_PMU_H

#include "clock.h"
#include "types/pmu.h"

/* Returns how many there are; or -ENODEV none, -E2BIG too many, or -errno from sysfs. */
PMCYC_API_ int pmcyc_find_pmus(struct pmcyc_pmu pmus[PMCYC_MAX_PMUS]);

/* A name such as "Cortex-A72" for the value of a core's MIDR_EL1, or null. */
PMCYC_API_ const char *pmcyc_core_name(uint32_t midr);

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

PMCYC_API_ enum pmcyc_support pmcyc_pmu_has(const struct pmcyc_pmu *pmu, uint32_t code);

/* Sets the type and config to ask perf for on this PMU, which may be null. Opening can still fail. */
PMCYC_API_ enum pmcyc_support pmcyc_event_for_pmu(const struct pmcyc_event_id *id,
						  const struct pmcyc_pmu *pmu,
						  struct pmcyc_event_id *request);

/* Whether this -errno from perf_event_open() means that the machine has no such event. */
PMCYC_API_ int pmcyc_is_no_such_event(int err);

/* Begins on a list, in which commas or blanks part the events. The text is not copied. */
PMCYC_API_ struct pmcyc_event_parser pmcyc_parse_events(const char *text);

/* Returns 1 for an event, 0 at the end, or -EINVAL. It does not look the name up. */
PMCYC_API_ int pmcyc_next_event(struct pmcyc_event_parser *parser, struct pmcyc_event_spec *spec);

/* Whether the event names this PMU, or none. "pmu" may be null. */
PMCYC_API_ int pmcyc_event_is_for(const struct pmcyc_event_spec *spec, const struct pmcyc_pmu *pmu);

/* The count between two readings, scaled up for multiplexing. Both are 0 if it never ran. */
PMCYC_API_ struct pmcyc_scaled pmcyc_scale_count(struct pmcyc_event_totals first,
						 struct pmcyc_event_totals last);

#if PMCYC_WITH_COLD_
#include "impl/core_names.h"
#include "impl/event_tables.h"
#include "impl/event_names.h"
#include "impl/event_parser.h"
#endif

#endif
