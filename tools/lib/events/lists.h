/* SPDX-License-Identifier: MIT */
/* Event lists on disk: a file, a core's folder, the kernel's tree, or a folder of any of them. */
#ifndef EVENTS_LISTS_H
#define EVENTS_LISTS_H

#include "formats.h"

#define LISTS_MAX_DEPTH 6

struct list_search {
	const uint32_t *midrs; /* the cores whose rows of a mapfile matter; null for all */
	size_t midr_count;
	listener lenient; /* if set, it hears of a bad file, which is then passed over */
};

/* The lists at a path, each with its "path" added. Null if a file is bad. */
json_t *lists_find(const char *path, struct list_search search, struct problem *problem);

/* Where imported lists are kept, for the caller to free. Null without a home. */
char *lists_folder(void);

/* Copies the lists at a path into that folder. Returns [{ file, midrs, events }], or null. */
json_t *lists_import(const char *path, struct problem *problem);

#endif
