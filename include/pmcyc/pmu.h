/* SPDX-License-Identifier: MIT */
/*
 * The machine's PMUs, and the names of events, for programs that call
 * perf_event_open() themselves. To count around some code, events.h is enough.
 */
#ifndef PMCYC_PMU_H
#define PMCYC_PMU_H

#include "clock.h"
#include "types/pmu.h"

/*
 * Lists the cores' PMUs, and returns how many there are. Fails with -ENODEV if there are none,
 * -E2BIG if there are too many, or the -errno from reading sysfs.
 */
PMCYC_API_ int pmcyc_find_pmus(struct pmcyc_pmu pmus[PMCYC_MAX_PMUS]);

/* A name such as "Cortex-A72" for the value of a core's MIDR_EL1, or null. */
PMCYC_API_ const char *pmcyc_core_name(uint32_t midr);

/*
 * Looks up one of perf's generic names, the name of one of the architecture's common events, or an
 * event code (r11, 0x11). Returns 0, -ENOENT for an unknown name, or -ERANGE for a code above
 * 0xffff.
 */
PMCYC_API_ int pmcyc_event_by_name(const char *name, struct pmcyc_event_id *id);
PMCYC_API_ struct pmcyc_event_id pmcyc_event_by_code(uint32_t code);

/*
 * Enumerates the generic and common event names, starting at index 0. Returns null after the last
 * name. Names for the same event have consecutive indices.
 */
PMCYC_API_ const char *pmcyc_known_event(size_t index, struct pmcyc_event_id *id);

/* The architecture's name for an event code, or null if the code is not a common event's. */
PMCYC_API_ const char *pmcyc_common_event_name(uint32_t code);

/* Whether two event names are equal, ignoring letter case and treating "-" as "_". */
PMCYC_API_ int pmcyc_same_event_name(const char *a, const char *b);

/*
 * The edit distance between two names: how many letters must be added, removed or changed. Use it
 * to suggest the nearest known name.
 */
PMCYC_API_ size_t pmcyc_event_name_distance(const char *a, const char *b);

PMCYC_API_ enum pmcyc_support pmcyc_pmu_has(const struct pmcyc_pmu *pmu, uint32_t code);

/*
 * Fills in "request" with the type and config to pass to perf_event_open() for this event on this
 * PMU. "pmu" may be null. Opening the event can still fail.
 */
PMCYC_API_ enum pmcyc_support pmcyc_event_for_pmu(const struct pmcyc_event_id *id,
						  const struct pmcyc_pmu *pmu,
						  struct pmcyc_event_id *request);

/* Whether this -errno from perf_event_open() means that the machine has no such event. */
PMCYC_API_ int pmcyc_is_no_such_event(int err);

/*
 * Starts parsing a list of events that are separated by commas or blanks. The text is not copied.
 */
PMCYC_API_ struct pmcyc_event_parser pmcyc_parse_events(const char *text);

/*
 * Parses the next event into "spec". Returns 1 for an event, 0 at the end of the list, or -EINVAL.
 * It does not check that the event's name exists.
 */
PMCYC_API_ int pmcyc_next_event(struct pmcyc_event_parser *parser, struct pmcyc_event_spec *spec);

/*
 * Whether the event applies to this PMU, because it names this PMU or no PMU at all. "pmu" may be
 * null.
 */
PMCYC_API_ int pmcyc_event_is_for(const struct pmcyc_event_spec *spec, const struct pmcyc_pmu *pmu);

/*
 * The count between two readings, scaled up to make up for multiplexing. If the event never had a
 * counter, both the count and the share are 0.
 */
PMCYC_API_ struct pmcyc_scaled pmcyc_scale_count(struct pmcyc_event_totals first,
						 struct pmcyc_event_totals last);

#if PMCYC_WITH_COLD_
#include "impl/core_names.h"
#include "impl/event_tables.h"
#include "impl/event_names.h"
#include "impl/event_parser.h"
#endif

#endif
