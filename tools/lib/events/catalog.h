/* SPDX-License-Identifier: MIT */
/* This machine's PMUs, and each one's events according to sysfs and the event lists. */
#ifndef EVENTS_CATALOG_H
#define EVENTS_CATALOG_H

#include <pmcyc/pmu.h>

#include "lib/machine/cpuset.h"
#include "lists.h"

struct known_event {
	struct listed_event listed;
	enum pmcyc_support support;
};

struct pmu {
	struct pmcyc_pmu id; /* a machine with no PMU gets one placeholder, whose name is empty */
	struct cpuset cpus;
	uint32_t midr;
	bool has_events; /* "events" has been filled in, which happens on first use */
	ARRAY(struct known_event) events; /* sorted by code */
};

struct catalog {
	size_t count;
	struct pmu pmus[PMCYC_MAX_PMUS];
	warning_callback warn;
};

/*
 * If "list_path" leads to a single event list, that list supplies the events of every PMU, whatever
 * core it was written for. If it leads to several, each PMU uses the lists for its core. If it is
 * null, the events come from sysfs and the imported lists. Call catalog_close() even after a
 * failure.
 */
bool catalog_open(struct catalog *catalog, const char *list_path, warning_callback warn,
		  struct error *error);
void catalog_close(struct catalog *catalog);

/* Returns one PMU, after reading its events if that has not been done yet. */
const struct pmu *catalog_pmu(struct catalog *catalog, size_t index);

/* What an event's name means on one PMU. */
struct meaning {
	struct pmcyc_event_id id;
	enum pmcyc_support support;
};

/* Fills in a meaning for each PMU. If no PMU knows the name, the error suggests similar names. */
bool catalog_resolve(struct catalog *catalog, const char *name, struct meaning *meanings,
		     struct error *error);

/* Returns null for the placeholder on a machine that has no PMU. */
const struct pmcyc_pmu *pmu_id(const struct pmu *pmu);

#endif
