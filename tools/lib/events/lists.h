/* SPDX-License-Identifier: MIT */
/* Event lists on disk: a file, a core's folder, the kernel's tree, or a folder of any of them. */
#ifndef EVENTS_LISTS_H
#define EVENTS_LISTS_H

#include "formats.h"

#define LISTS_MAX_DEPTH 6

struct list_search {
	const uint32_t *midrs; /* read a mapfile's lists only for these cores; null for all */
	size_t midr_count;
	/* If set, a bad file is reported to this callback and skipped, and is not an error. */
	warning_callback lenient;
	/*
	 * If set, this is called for each list in a folder that is skipped because it describes
	 * something other than a core.
	 */
	warning_callback skipped;
};

struct event_lists {
	ARRAY(struct event_list) all;
};

/*
 * Finds and reads the lists at a path. Unless search.lenient is set, one bad file makes the call
 * fail and leaves "lists" empty.
 */
bool lists_find(struct event_lists *lists, const char *path, struct list_search search,
		struct error *error);
void lists_free(struct event_lists *lists);

/*
 * Returns the folder of imported lists, for the caller to free. Returns null if neither
 * XDG_CACHE_HOME nor HOME is set.
 */
char *lists_folder(void);

/*
 * Copies the lists at a path into lists_folder(). Only lists that say which core they are for are
 * copied. "imported" receives those, each with its new path. Call lists_free() on it even after a
 * failure.
 */
bool lists_import(struct event_lists *imported, const char *path, warning_callback skipped,
		  struct error *error);

#endif
