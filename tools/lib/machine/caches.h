/* SPDX-License-Identifier: MIT */
/* The CPUs' caches, as sysfs has them. What it leaves out stays unknown. */
#ifndef MACHINE_CACHES_H
#define MACHINE_CACHES_H

#include "cpuset.h"
#include "lib/base/array.h"
#include "lib/base/error.h"

#define CACHE_MAX_LEVEL 15

/* What is unknown is -1, or empty. */
struct cache {
	int index; /* among its CPU's caches, in sysfs */
	long long level, size, line_size, ways, sets;
	char type[64], size_text[64];
	char *cpu_list; /* as sysfs has it */
	struct cpuset cpus;
};

struct caches {
	ARRAY(struct cache) all; /* each distinct one, by level and then as found */
	struct cpuset cpus; /* that the tree has */
};

/* "root" is a copy of another machine's /sys, or "". Free the caches either way. */
bool caches_read(struct caches *caches, const char *root, struct error *error);
void caches_free(struct caches *caches);

/* Whether all that is known of the two is the same, apart from which CPUs they serve. */
bool caches_have_same_shape(const struct cache *a, const struct cache *b);

#endif
