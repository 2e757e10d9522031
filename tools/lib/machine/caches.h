/* SPDX-License-Identifier: MIT */
/* The CPUs' caches, as sysfs describes them. Values that sysfs omits are never guessed. */
#ifndef MACHINE_CACHES_H
#define MACHINE_CACHES_H

#include "cpuset.h"
#include "lib/base/array.h"
#include "lib/base/error.h"

#define CACHE_MAX_LEVEL 15

/* An unknown number is -1, and an unknown string is empty. */
struct cache {
	int index; /* among its CPU's caches, in sysfs */
	long long level, size, line_size, ways, sets;
	char type[64], size_text[64];
	char *cpu_list; /* as sysfs has it */
	struct cpuset cpus;
};

struct caches {
	ARRAY(struct cache) all; /* each distinct cache, by level and then in the order found */
	struct cpuset cpus; /* all CPUs in the sysfs tree */
};

/*
 * "root" is a folder that contains a copy of another machine's /sys, or "" for this machine. Call
 * caches_free() even after a failure.
 */
bool caches_read(struct caches *caches, const char *root, struct error *error);
void caches_free(struct caches *caches);

/* Whether two caches have the same level, type and geometry, whichever CPUs they serve. */
bool caches_have_same_shape(const struct cache *a, const struct cache *b);

#endif
