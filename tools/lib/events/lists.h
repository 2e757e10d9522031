/* SPDX-License-Identifier: MIT */
/* Event lists on disk: a file, a core's folder, the kernel's tree, or a folder of any of them. */
#ifndef EVENTS_LISTS_H
#define EVENTS_LISTS_H

#include "formats.h"

#define LISTS_MAX_DEPTH 6

struct list_search {
	const uint32_t *midrs; /* the cores whose rows of a mapfile matter; null for all */
	size_t midr_count;
	warning_callback lenient; /* if set, it hears of a bad file, which is then passed over */
	warning_callback
		skipped; /* if set, it hears of each list in a folder that is not a core's */
};

struct event_lists {
	ARRAY(struct event_list) all;
};

/* The lists at a path. If a file is bad, it fails and there are none. */
bool lists_find(struct event_lists *lists, const char *path, struct list_search search,
		struct error *error);
void lists_free(struct event_lists *lists);

/* Where imported lists are kept, for the caller to free. Null without a home. */
char *lists_folder(void);

/*
 * Copies the lists at a path into that folder. "imported" gets those that say
 * which core they are for, each with its new path. Free them either way.
 */
bool lists_import(struct event_lists *imported, const char *path, warning_callback skipped,
		  struct error *error);

#endif
