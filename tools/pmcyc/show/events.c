// SPDX-License-Identifier: MIT
#include "events.h"

#include <string.h>

#include "lib/base/text.h"
#include "table.h"

/* Returns the event's next generic name in perf, from "index" on, or null after the last. */
static const char *next_alias(const struct found_event *event, size_t *index)
{
	struct pmcyc_event_id id;
	const char *name;

	while ((name = pmcyc_known_event((*index)++, &id)) && id.type != PMCYC_TYPE_RAW) {
		if (id.code == (int32_t)event->code)
			return name;
	}
	return NULL;
}

static json_t *event_json(const struct found_event *event)
{
	json_t *aliases = json_array();
	const char *alias;

	for (size_t i = 0; (alias = next_alias(event, &i));)
		json_array_append_new(aliases, json_string(alias));
	return json_pack("{so sI so so so ss so}", "name", json_text(event->name), "code",
			 (json_int_t)event->code, "description", json_text(description_of(event)),
			 "supported",
			 event->support == PMCYC_UNVERIFIED ?
				 json_null() :
				 json_boolean(event->support == PMCYC_SUPPORTED),
			 "pmu", pmu_id(event->pmu) ? json_string(event->pmu->id.name) : json_null(),
			 "core_type", core_type_of(event->pmu->midr).name, "aliases", aliases);
}

json_t *events_json(const struct catalog *catalog, const struct found_events *found)
{
	json_t *pmus = json_array(), *events = json_array();
	struct cpulist list;

	for (const struct pmu *pmu = catalog->pmus;
	     pmu < catalog->pmus + catalog->count && pmu_id(pmu); pmu++)
		json_array_append_new(pmus, json_pack("{ss ss sI ss}", "name", pmu->id.name,
						      "core_type", core_type_of(pmu->midr).name,
						      "midr", (json_int_t)pmu->midr, "cpu_list",
						      cpuset_format(&pmu->cpus, &list)));
	array_for_each(event, found->all)
		json_array_append_new(events, event_json(event));
	return json_pack("{si so so}", "format", 1, "pmus", pmus, "events", events);
}

static void add_event(struct table *table, const struct found_event *event)
{
	static const char *const words[] = {
		[PMCYC_UNSUPPORTED] = "unsupported",
		[PMCYC_SUPPORTED] = "supported",
		[PMCYC_UNVERIFIED] = "unverified",
	};
	char aliases[256] = "";
	const char *alias;

	for (size_t i = 0; (alias = next_alias(event, &i));)
		snprintf(aliases + strlen(aliases), sizeof(aliases) - strlen(aliases), "%s%s",
			 *aliases ? ", " : " [perf: ", alias);
	table_cell(table, "0x%04x", (unsigned int)event->code);
	table_cell(table, "%s", words[event->support]);
	table_cell(table, "%s", event->name);
	table_cell(table, "%s%s%s", description_of(event), aliases, *aliases ? "]" : "");
}

void events_print(const struct catalog *catalog, const struct found_events *found)
{
	struct cpulist list;

	for (const struct pmu *pmu = catalog->pmus; pmu < catalog->pmus + catalog->count; pmu++) {
		struct table table = { .indent = 2 };

		if (pmu_id(pmu))
			printf("PMU %s: %s, CPU %s\n", pmu->id.name, core_type_of(pmu->midr).name,
			       cpuset_format(&pmu->cpus, &list));
		for (int i = 0; i < 4; i++)
			table_column(&table, "", i < 3 ? COLUMN_WORD : COLUMN_TEXT, RANK_ALWAYS);
		array_for_each(event, found->all) {
			if (event->pmu == pmu)
				add_event(&table, event);
		}
		table_print(&table, stdout);
	}
}

json_t *imported_json(const struct event_lists *lists)
{
	json_t *rows = json_array();

	array_for_each(list, lists->all) {
		json_t *midrs = json_array();

		array_for_each(midr, list->midrs)
			json_array_append_new(midrs, json_integer(*midr));
		json_array_append_new(rows, json_pack("{so so sI}", "file", json_text(list->path),
						      "midrs", midrs, "events",
						      (json_int_t)list->events.count));
	}
	return json_pack("{si so}", "format", 1, "imported", rows);
}

void imported_print(const struct event_lists *lists)
{
	array_for_each(list, lists->all) {
		print_plain(stdout, list->path);
		printf(": %zu events for %s\n", list->events.count,
		       core_type_of(list->midrs.items[0]).name);
	}
}
