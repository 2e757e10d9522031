/* SPDX-License-Identifier: MIT */
/* The events that match a word, on each PMU. */
#ifndef EVENTS_SEARCH_H
#define EVENTS_SEARCH_H

#include "catalog.h"
#include "describe.h"

/* Its texts are the catalog's, the word itself, or constant. */
struct found_event {
	const struct pmu *pmu;
	const char *name;
	uint64_t code;
	const char *listed_description; /* or null, and then: */
	struct description made_description;
	enum pmcyc_support support;
};

/* Zero it first, and free all.items afterwards. */
struct found_events {
	ARRAY(struct found_event) all;
};

/* A null word matches all. If a word matches nothing, it fails with the nearest names. */
bool catalog_search(struct catalog *catalog, const char *word, struct found_events *found,
		    struct error *error);

static inline const char *description_of(const struct found_event *event)
{
	return event->listed_description ?: event->made_description.text;
}

#endif
