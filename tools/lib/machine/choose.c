// SPDX-License-Identifier: MIT
#include "choose.h"

#include <stdlib.h>
#include <string.h>

#include "machine.h"

#define BLANKS " \t\r\n"

static const char *usable_list(enum cpu_use use)
{
	return use == CPUS_TO_RUN_ON ? "online" : "present";
}

bool cpus_parse(struct cpu_choice *choice, const char *text, enum cpu_use use, struct error *error)
{
	const char *start = text + strspn(text, BLANKS), *close = strrchr(text, ']'), *wrong = NULL;
	char *list;

	choice->bracketed = *start == '[' && close && !close[1 + strspn(close + 1, BLANKS)];
	list = choice->bracketed ? strndup(start + 1, (size_t)(close - start - 1)) : strdup(text);
	if (!list)
		wrong = "out of memory";
	else if (!strcasecmp(list, "all"))
		machine_cpus(&choice->cpus, usable_list(use));
	else
		wrong = cpuset_parse(&choice->cpus, list);
	free(list);
	if (wrong || !cpuset_count(&choice->cpus))
		return set_error(error, "CPUs '%.100s': %s", text, wrong ?: "the list is empty");
	return true;
}

bool cpus_are_present(const struct cpuset *cpus, struct error *error)
{
	struct cpuset present;
	struct cpulist list;

	machine_cpus(&present, "present");
	cpuset_for_each(cpu, cpus) {
		if (!cpuset_has(&present, cpu))
			return set_error(error, "there is no CPU %d; this machine has %s", cpu,
					 cpuset_format(&present, &list));
	}
	return true;
}

bool cpus_are_online(const struct cpuset *cpus, struct error *error)
{
	struct cpuset online;

	machine_cpus(&online, "online");
	cpuset_for_each(cpu, cpus) {
		if (!cpuset_has(&online, cpu))
			return set_error(error,
					 "CPU %d is offline; leave it out, or: sudo chcpu -e %d",
					 cpu, cpu);
	}
	return true;
}

bool cpus_skip(struct cpu_choice *choice, int cpu, const char *reason, struct error *error)
{
	struct skipped_cpu *skipped = TRY_APPEND(choice->skipped);

	if (!skipped)
		return set_error(error, "out of memory");
	*skipped = (struct skipped_cpu){ cpu, reason };
	cpuset_remove(&choice->cpus, cpu);
	return true;
}

bool cpus_choose_default(struct cpu_choice *choice, enum cpu_use use, struct error *error)
{
	struct cpuset isolated, allowed;

	machine_cpus(&choice->cpus, usable_list(use));
	machine_isolated(&isolated);
	machine_affinity(&allowed);
	if (!cpuset_count(&choice->cpus))
		return set_error(error, "cannot read " CPU_FOLDER "/%s; mount sysfs",
				 usable_list(use));
	cpuset_for_each(cpu, &choice->cpus) {
		const char *reason = NULL;

		if (cpuset_has(&isolated, cpu))
			reason = "isolated";
		else if (use == CPUS_TO_RUN_ON && !cpuset_has(&allowed, cpu))
			reason = "outside the caller's affinity";
		if (reason && !cpus_skip(choice, cpu, reason, error))
			return false;
	}
	return cpuset_count(&choice->cpus) ||
	       set_error(
		       error,
		       "every CPU is isolated or outside the caller's affinity; name the CPUs with --cpus, or with Cores in collectd");
}
