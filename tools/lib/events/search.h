/* SPDX-License-Identifier: MIT */
/* The events that match a word, on each PMU. */
#ifndef EVENTS_SEARCH_H
#define EVENTS_SEARCH_H

#include "catalog.h"
#include "describe.h"

/* The strings are not owned: they point into the catalog, to the search word, or to constants. */
struct found_event {
	const struct pmu *pmu;
	const char *name;
	uint64_t code;
	const char *listed_description; /* if this is null, made_description is used */
	struct description made_description;
	enum pmcyc_support support;
};

/* Zero it first, and free all.items afterwards. */
struct found_events {
	ARRAY(struct found_event) all;
};

/*
 * Finds the events that match the word, or all events if it is null. If nothing matches, the call
 * fails and the error suggests similar names.
 */
bool catalog_search(struct catalog *catalog, const char *word, struct found_events *found,
		    struct error *error);

static inline const char *description_of(const struct found_event *event)
{
	return event->listed_description ?: event->made_description.text;
}

#endif
