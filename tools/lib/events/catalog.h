/* SPDX-License-Identifier: MIT */
/* This machine's PMUs, and the events that sysfs and the lists know for each. */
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
	struct pmcyc_pmu id; /* its name is empty in the stand-in for a machine without one */
	struct cpuset cpus;
	uint32_t midr;
	bool has_events; /* they are read when first needed */
	ARRAY(struct known_event) events; /* by code */
};

struct catalog {
	size_t count;
	struct pmu pmus[PMCYC_MAX_PMUS];
	warning_callback warn;
};

/*
 * With a path, its list gives every PMU its events, whatever core it is for.
 * Otherwise they come from sysfs and the imported lists. Close it either way.
 */
bool catalog_open(struct catalog *catalog, const char *list_path, warning_callback warn,
		  struct error *error);
void catalog_close(struct catalog *catalog);

/* One PMU, with its events read. */
const struct pmu *catalog_pmu(struct catalog *catalog, size_t index);

/* What a name stands for on one PMU. */
struct meaning {
	struct pmcyc_event_id id;
	enum pmcyc_support support;
};

/* Fills in a meaning for each PMU. If the name is unknown, the error has the nearest ones. */
bool catalog_resolve(struct catalog *catalog, const char *name, struct meaning *meanings,
		     struct error *error);

/* Null for the stand-in. */
const struct pmcyc_pmu *pmu_id(const struct pmu *pmu);

#endif
