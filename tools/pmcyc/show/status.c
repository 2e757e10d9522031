// SPDX-License-Identifier: MIT
#include "status.h"

#include <string.h>

#include "lib/base/text.h"
#include "table.h"

json_t *rule_json(const struct rule *rule)
{
	if (rule->kind == RULE_GROUP)
		return json_pack("{ss sI so}", "rule", "group", "gid", (json_int_t)rule->gid,
				 "group", json_text(rule->name));
	if (rule->kind == RULE_CGROUP)
		return json_pack("{ss so sb}", "rule", "cgroup", "cgroup", json_text(rule->name),
				 "removed", rule->removed);
	return json_pack("{ss}", "rule", "all");
}

void rule_print(const struct rule *rule)
{
	char text[1200];

	rule_describe(rule, text, sizeof(text));
	printf("Allowed: %s\n", text);
}

json_t *module_json(const struct module_status *module)
{
	if (!module->loaded)
		return json_pack("{sb}", "loaded", false);
	return json_pack("{sb sb ss ss sI so}", "loaded", true, "enabled", module->enabled,
			 "access", module->access, "repair", module->repair, "users",
			 (json_int_t)module->users, "allow", rule_json(&module->rule));
}

static json_t *cpu_json(const struct cpu_status *status, bool loaded)
{
	json_t *row = json_pack("{si ss ss ss}", "cpu", status->cpu, "state", status->state,
				"cause", status->cause, "fix", status->fix);

	if (status->taken)
		json_object_set_new(row, "holder", json_string(status->holder));
	if (loaded)
		json_object_set_new(row, "repairs", json_integer(status->repairs));
	return row;
}

static json_t *advice_json(const struct source_advice *advice)
{
	json_t *better = json_array();

	for (enum pmcyc_source source = 0; source < advice->source; source++) {
		if (advice->fixes[source])
			json_array_append_new(better,
					      json_pack("{ss so}", "name", pmcyc_name_of(source),
							"fix", json_text(advice->fixes[source])));
	}
	return json_pack("{ss ss so}", "name", pmcyc_name_of(advice->source), "counts",
			 advice->counts, "better", better);
}

json_t *status_json(const struct diagnosis *diagnosis)
{
	json_t *cpus = json_array();

	array_for_each(status, diagnosis->cpus)
		json_array_append_new(cpus, cpu_json(status, diagnosis->module.loaded));
	return json_pack("{si so so so so}", "format", 1, "module", module_json(&diagnosis->module),
			 "cpus", cpus, "source", advice_json(&diagnosis->advice), "warnings",
			 warnings_json(&diagnosis->warnings));
}

/* Prints every CPU that has the same cause as this one, and adds those to "done". */
static void print_alike(const struct diagnosis *diagnosis, const struct cpu_status *first,
			struct cpuset *done)
{
	struct cpuset alike = { 0 };
	struct cpulist list;
	long long repairs = 0;

	array_for_each(status, diagnosis->cpus) {
		if (strcmp(status->cause, first->cause) != 0)
			continue;
		cpuset_add(&alike, status->cpu);
		cpuset_add(done, status->cpu);
		repairs += status->repairs;
	}
	printf("CPU %s: %s", cpuset_format(&alike, &list), first->state);
	if (repairs)
		printf(" (repairs: %lld)", repairs);
	putchar('\n');
	if (*first->cause) {
		print_wrapped(stdout, 9, "  cause: %s", first->cause);
		print_wrapped(stdout, 9, "  fix:   %s", first->fix);
	}
}

void status_print(const struct diagnosis *diagnosis)
{
	const struct module_status *module = &diagnosis->module;
	const struct source_advice *advice = &diagnosis->advice;
	struct cpuset done = { 0 };

	if (module->loaded)
		printf("Module: loaded, %s access, repair %s, users: %lld\n", module->access,
		       module->repair, module->users);
	if (module->rule.kind != RULE_ALL)
		rule_print(&module->rule);
	array_for_each(status, diagnosis->cpus) {
		if (!cpuset_has(&done, status->cpu))
			print_alike(diagnosis, status, &done);
	}
	print_wrapped(stdout, 2, "Source for this user: %s (%s)", pmcyc_name_of(advice->source),
		      advice->counts);
	for (enum pmcyc_source source = 0; source < advice->source; source++) {
		if (advice->fixes[source])
			print_wrapped(stdout, 4, "  for %s: %s", pmcyc_name_of(source),
				      advice->fixes[source]);
	}
	print_warnings(&diagnosis->warnings);
}
