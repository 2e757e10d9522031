// SPDX-License-Identifier: MIT
#include "groups.h"

#include <stdlib.h>
#include <string.h>

#define BLANKS " \t\r\n"

/* With no name, it goes by its list. */
static bool add(struct cpu_groups *groups, const struct cpuset *cpus, const char *name,
		struct problem *problem)
{
	struct cpu_group *more;
	struct cpulist list;

	cpuset_for_each(cpu, cpus) {
		if (cpuset_has(&groups->all, cpu))
			return refuse(problem, "CPU %d is in two groups", cpu);
		cpuset_add(&groups->all, cpu);
	}
	/* It doubles when the count reaches a power of two. */
	more = groups->count & (groups->count - 1) ?
		       groups->groups :
		       reallocarray(groups->groups, 2 * groups->count + 1, sizeof(*more));
	if (!more)
		return refuse(problem, "out of memory");
	groups->groups = more;
	more += groups->count++;
	*more = (struct cpu_group){ strdup(name ?: cpuset_format(cpus, &list)), *cpus };
	return more->name || refuse(problem, "out of memory");
}

bool groups_add_each(struct cpu_groups *groups, const struct cpuset *cpus, struct problem *problem)
{
	cpuset_for_each(cpu, cpus) {
		struct cpuset one = { 0 };

		cpuset_add(&one, cpu);
		if (!add(groups, &one, NULL, problem))
			return false;
	}
	return true;
}

bool groups_parse(struct cpu_groups *groups, const char *text, bool apart, struct problem *problem)
{
	const char *start = text + strspn(text, BLANKS), *close = strrchr(text, ']'), *wrong;
	const bool bracketed = *start == '[' && close && !close[1 + strspn(close + 1, BLANKS)];
	char *list = bracketed ? strndup(start + 1, (size_t)(close - start - 1)) : strdup(text);
	struct cpuset cpus;

	wrong = list ? cpuset_parse(&cpus, list) : "out of memory";
	free(list);
	if (wrong || !cpuset_count(&cpus))
		return refuse(problem, "CPUs '%.100s': %s", text, wrong ?: "the list is empty");
	if (apart || bracketed)
		return groups_add_each(groups, &cpus, problem);
	/* As it was typed, because collectd's series are named so. */
	return add(groups, &cpus, strpbrk(text, BLANKS) ? NULL : text, problem);
}

void groups_free(struct cpu_groups *groups)
{
	for (size_t i = 0; i < groups->count; i++)
		free(groups->groups[i].name);
	free(groups->groups);
	memset(groups, 0, sizeof(*groups));
}
