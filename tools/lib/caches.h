/* SPDX-License-Identifier: MIT */
/* The CPUs' caches, as sysfs has them. What it leaves out stays unknown. */
#ifndef CACHES_H
#define CACHES_H

#include <jansson.h>

#include "cpuset.h"
#include "problem.h"

/*
 * Each distinct cache under "root", which is "" for this machine, by level and
 * then as found. "cpus" gets the CPUs that the tree has. Null if it has none.
 */
json_t *caches_read(const char *root, struct cpuset *cpus, struct problem *problem);

/* Alike caches share a line. */
void caches_print(const json_t *caches, const json_t *core_types);

/* As perf report does. Like it, prints nothing and returns false if a figure is missing. */
bool caches_print_as_perf(const json_t *caches);

#endif
