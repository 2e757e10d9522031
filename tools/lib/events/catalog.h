/* SPDX-License-Identifier: MIT */
/* This machine's PMUs, and the events that sysfs and the lists know for each. */
#ifndef EVENTS_CATALOG_H
#define EVENTS_CATALOG_H

#include <pmcyc/event_names.h>

#include "../cpuset.h"
#include "lists.h"

struct pmu {
	struct pmcyc_pmu_ id; /* its name is empty in the stand-in for a machine without one */
	struct cpuset cpus;
	uint32_t midr;
	json_t *events; /* [{ name, code, description, supported }], by code; null until needed */
};

struct catalog {
	size_t count;
	struct pmu pmus[PMCYC_MAX_PMUS_];
	listener warn;
};

/*
 * With a path, its list gives every PMU its events, whatever core it is for.
 * Otherwise they come from sysfs and the imported lists. Close it either way.
 */
bool catalog_open(struct catalog *catalog, const char *list_path, listener warn,
		  struct problem *problem);
void catalog_close(struct catalog *catalog);

/* One PMU's events. The catalog owns them. */
const json_t *catalog_events(struct catalog *catalog, size_t pmu);

/* What a name stands for on one PMU. */
struct meaning {
	struct pmcyc_event_id_ id;
	enum pmcyc_support_ support;
};

/* Fills in a meaning for each PMU. If the name is unknown, the problem has the nearest ones. */
bool catalog_resolve(struct catalog *catalog, const char *name, struct meaning *meanings,
		     struct problem *problem);

/* Null for the stand-in. */
const struct pmcyc_pmu_ *pmu_id(const struct pmu *pmu);

#endif
