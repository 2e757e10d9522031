/* SPDX-License-Identifier: MIT */
/* Groups of CPUs whose counts are summed. */
#ifndef MONITOR_GROUPS_H
#define MONITOR_GROUPS_H

#include "lib/machine/cpuset.h"
#include "lib/base/error.h"

struct cpu_group {
	char *name;
	struct cpuset cpus;
};

/* Zero it first. */
struct cpu_groups {
	size_t count;
	struct cpu_group *groups;
	struct cpuset all;
};

/*
 * Adds the CPUs in the text. "0-3" gives one group. "[0-3]", or any list when "apart" is set, gives
 * one group for each CPU. It is an error if two groups overlap.
 */
bool groups_parse(struct cpu_groups *groups, const char *text, bool apart, struct error *error);

bool groups_add_each(struct cpu_groups *groups, const struct cpuset *cpus, struct error *error);
void groups_free(struct cpu_groups *groups);

#endif
