/* SPDX-License-Identifier: MIT */
/* The living processes that descend from one process, as /proc shows them. */
#ifndef BASE_DESCENDANTS_H
#define BASE_DESCENDANTS_H

#include <stdint.h>
#include <sys/types.h>

#include "array.h"

struct descendant {
	pid_t pid, parent;
	pid_t inner_pid; /* the process's ID in its own PID namespace */
	uint64_t code_kib; /* the size of its program's and libraries' code */
	char name[32];
};

struct descendants {
	ARRAY(struct descendant) all; /* sorted by process ID */
};

/*
 * Returns the descendants of "root". Free all.items afterwards. A root of 0 has no descendants.
 *
 * "strangers" is a list of processes to ignore, or null. The result leaves out the strangers and
 * the calling process. It also leaves out what they have started, except that the caller's own
 * descendants are listed if the caller is the root.
 *
 * If "others" is not null, it receives every process that is not in the result. Passing that list
 * as "strangers" soon afterwards avoids reading the status of those processes again.
 */
struct descendants descendants_find(pid_t root, const struct descendants *strangers,
				    struct descendants *others);

/* Returns all living processes. Free all.items afterwards. */
struct descendants descendants_everyone(void);

/* Finds a process in a list. Returns null if it is not there, or if the list is null. */
const struct descendant *descendants_get(const struct descendants *list, pid_t pid);

#endif
