// SPDX-License-Identifier: MIT
/* Which CPUs a command runs on. */
#include <string.h>

#include "cli.h"
#include "lib/machine.h"

static void choose_listed(struct cpuset *cpus, const char *list)
{
	struct cpuset present, online;
	struct cpulist text;

	machine_cpus(&present, "present");
	machine_cpus(&online, "online");
	if (!strcasecmp(list, "all"))
		*cpus = online;
	else
		check_value("cpus", list, cpuset_parse(cpus, list));
	if (!cpuset_count(cpus))
		check_value("cpus", list, "the list is empty");

	cpuset_for_each(cpu, cpus) {
		if (!cpuset_has(&present, cpu))
			usage_error("--cpus: there is no CPU %d; this machine has %s", cpu,
				    cpuset_format(&present, &text));
		if (!cpuset_has(&online, cpu))
			fail("CPU %d is offline; leave it out, or: sudo chcpu -e %d", cpu, cpu);
	}
}

/* A busy thread on an isolated CPU would disturb what it was isolated for. */
static void choose_default(struct cpuset *cpus, json_t *skipped)
{
	struct cpuset online, isolated, allowed;

	machine_cpus(&online, "online");
	machine_isolated(&isolated);
	machine_affinity(&allowed);
	if (!cpuset_count(&online))
		fail("cannot read " CPU_FOLDER "/online; mount sysfs");
	cpuset_for_each(cpu, &online) {
		const char *reason =
			cpuset_has(&allowed, cpu) ? NULL : "outside the caller's affinity";

		if (cpuset_has(&isolated, cpu))
			reason = "isolated";
		if (reason)
			json_array_append_new(skipped,
					      json_pack("{si ss}", "cpu", cpu, "reason", reason));
		else
			cpuset_add(cpus, cpu);
	}
	if (!cpuset_count(cpus))
		fail("every CPU is isolated or outside the caller's affinity; name some with --cpus");
}

void choose_cpus(const char *list, struct cpuset *cpus, json_t *skipped)
{
	memset(cpus, 0, sizeof(*cpus));
	if (list)
		choose_listed(cpus, list);
	else
		choose_default(cpus, skipped);
}
