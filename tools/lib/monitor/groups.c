// SPDX-License-Identifier: MIT
#include "groups.h"

#include <stdlib.h>
#include <string.h>

#include "lib/machine/choose.h"

#define BLANKS " \t\r\n"

/* Adds a group. If "name" is null, the group is named after its list of CPUs. */
static bool add(struct cpu_groups *groups, const struct cpuset *cpus, const char *name,
		struct error *error)
{
	struct cpu_group *more;
	struct cpulist list;

	cpuset_for_each(cpu, cpus) {
		if (cpuset_has(&groups->all, cpu))
			return set_error(error, "CPU %d is in two groups", cpu);
		cpuset_add(&groups->all, cpu);
	}
	/* The array's capacity doubles whenever the count reaches a power of two. */
	more = groups->count & (groups->count - 1) ?
		       groups->groups :
		       reallocarray(groups->groups, 2 * groups->count + 1, sizeof(*more));
	if (!more)
		return set_error(error, "out of memory");
	groups->groups = more;
	more += groups->count++;
	*more = (struct cpu_group){ strdup(name ?: cpuset_format(cpus, &list)), *cpus };
	return more->name || set_error(error, "out of memory");
}

bool groups_add_each(struct cpu_groups *groups, const struct cpuset *cpus, struct error *error)
{
	cpuset_for_each(cpu, cpus) {
		struct cpuset one = { 0 };

		cpuset_add(&one, cpu);
		if (!add(groups, &one, NULL, error))
			return false;
	}
	return true;
}

bool groups_parse(struct cpu_groups *groups, const char *text, bool apart, struct error *error)
{
	struct cpu_choice choice = { 0 };

	if (!cpus_parse(&choice, text, CPUS_TO_COUNT_ON, error))
		return false;
	if (apart || choice.bracketed)
		return groups_add_each(groups, &choice.cpus, error);
	/* Name the group exactly as it was typed, because collectd's series are named that way. */
	return add(groups, &choice.cpus,
		   strpbrk(text, BLANKS) || !strcasecmp(text, "all") ? NULL : text, error);
}

void groups_free(struct cpu_groups *groups)
{
	for (size_t i = 0; i < groups->count; i++)
		free(groups->groups[i].name);
	free(groups->groups);
	memset(groups, 0, sizeof(*groups));
}
