// SPDX-License-Identifier: MIT
#include "catalog.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/machine/machine.h"
#include "fold.h"
#include "describe.h"
#include "nearest.h"

#define PMU_FOLDER "/sys/bus/event_source/devices"

const struct pmcyc_pmu *pmu_id(const struct pmu *pmu)
{
	return pmu->id.name[0] ? &pmu->id : NULL;
}

static int by_first_cpu(const void *a, const void *b)
{
	return cpuset_next(&((const struct pmu *)a)->cpus, 0) -
	       cpuset_next(&((const struct pmu *)b)->cpus, 0);
}

/*
 * Some device trees describe a single PMU for cores of several types. This moves the cores that
 * differ from the first to a new entry in the catalog, so that each type ends up with its own.
 */
static void split_by_core_type(struct catalog *catalog, struct pmu *pmu)
{
	const uint32_t type_bits = 0xff00fff0;
	struct pmu *rest = NULL;

	cpuset_for_each(cpu, &pmu->cpus) {
		const uint32_t midr = machine_midr("", cpu);

		pmu->midr = pmu->midr ?: midr;
		if (!midr || !((midr ^ pmu->midr) & type_bits) ||
		    (!rest && catalog->count == PMCYC_MAX_PMUS))
			continue;
		rest = rest ?: &catalog->pmus[catalog->count++];
		rest->id = pmu->id;
		cpuset_add(&rest->cpus, cpu);
		cpuset_remove(&pmu->cpus, cpu);
	}
}

static void find_pmus(struct catalog *catalog)
{
	struct pmcyc_pmu ids[PMCYC_MAX_PMUS];
	const int count = pmcyc_find_pmus(ids);

	catalog->count = count > 0 ? (size_t)count : 1;
	for (size_t i = 0; i < catalog->count; i++) {
		struct pmu *pmu = &catalog->pmus[i];
		struct cpulist line;

		machine_cpus(&pmu->cpus, "possible");
		if (count > 0)
			pmu->id = ids[i];
		if (count > 0 &&
		    !read_line(line.text, sizeof(line.text), PMU_FOLDER "/%s/cpus", ids[i].name))
			cpuset_parse(&pmu->cpus, line.text);
	}
	for (size_t i = 0; i < catalog->count; i++)
		split_by_core_type(catalog, &catalog->pmus[i]);
	qsort(catalog->pmus, catalog->count, sizeof(catalog->pmus[0]), by_first_cpu);
}

/*
 * The PMU reports its support only for the common events. Any other code counts as supported only
 * if it is "vouched" for, that is, it comes from sysfs or from a list for this exact core.
 */
static enum pmcyc_support support_of(const struct pmu *pmu, uint32_t code, bool vouched)
{
	const enum pmcyc_support support =
		pmu_id(pmu) ? pmcyc_pmu_has(&pmu->id, code) : PMCYC_UNVERIFIED;

	return support == PMCYC_UNVERIFIED && vouched && pmu_id(pmu) ? PMCYC_SUPPORTED : support;
}

/*
 * Adds a list's events to the PMU. "names" is the set of folded names that were added so far. If a
 * name occurs twice, the first event wins.
 */
static void add_list(struct pmu *pmu, json_t *names, const struct event_list *list, bool vouched)
{
	char key[PMCYC_EVENT_NAME_MAX + 1];

	array_for_each(listed, list->events) {
		struct known_event *event;
		char *description;

		if (json_object_get(names, fold_name(listed->name, key)))
			continue;
		json_object_set_new_nocheck(names, key, json_true());
		description = strdup(listed->description);
		event = description ? TRY_APPEND(pmu->events) : NULL;
		if (!event) {
			free(description);
			return;
		}
		*event = (struct known_event){ *listed, support_of(pmu, listed->code, vouched) };
		event->listed.description = description;
	}
}

static void add_from_sysfs(struct pmu *pmu, json_t *names)
{
	struct event_list list = { 0 };
	char path[128], line[32];
	DIR *folder;

	snprintf(path, sizeof(path), PMU_FOLDER "/%s/events", pmu->id.name);
	folder = pmu_id(pmu) ? opendir(path) : NULL;
	if (!folder)
		return;
	for (const struct dirent *entry; (entry = readdir(folder));) {
		/* Each file holds a line such as "event=0x0011". */
		if (!read_line(line, sizeof(line), "%s/%s", path, entry->d_name) &&
		    strchr(line, '='))
			list_add_event(&list, entry->d_name,
				       (uint32_t)strtoul(strchr(line, '=') + 1, NULL, 0),
				       describe_common_event(entry->d_name).text);
	}
	closedir(folder);
	add_list(pmu, names, &list, true);
	list_free(&list);
}

static int by_code(const void *a, const void *b)
{
	const struct listed_event *x = &((const struct known_event *)a)->listed;
	const struct listed_event *y = &((const struct known_event *)b)->listed;

	return (int)x->code - (int)y->code ?: strcmp(x->name, y->name);
}

/* Returns whether any list was used. */
static bool fill(struct catalog *catalog, const struct event_lists *lists, bool any_core,
		 bool with_sysfs)
{
	bool used = false;

	for (struct pmu *pmu = catalog->pmus; pmu < catalog->pmus + catalog->count; pmu++) {
		json_t *names = json_object();

		array_for_each(list, lists->all) {
			if (any_core || list_covers(list, pmu->midr)) {
				add_list(pmu, names, list, list_covers(list, pmu->midr));
				used = true;
			}
		}
		if (with_sysfs)
			add_from_sysfs(pmu, names);
		if (pmu->events.count)
			qsort(pmu->events.items, pmu->events.count, sizeof(*pmu->events.items),
			      by_code);
		pmu->has_events = true;
		json_decref(names);
	}
	return used;
}

const struct pmu *catalog_pmu(struct catalog *catalog, size_t index)
{
	uint32_t midrs[PMCYC_MAX_PMUS];
	const struct list_search search = { midrs, catalog->count, catalog->warn, NULL };
	struct event_lists lists = { 0 };
	struct error ignored;
	char *folder;

	if (catalog->pmus[index].has_events)
		return &catalog->pmus[index];
	for (size_t i = 0; i < catalog->count; i++)
		midrs[i] = catalog->pmus[i].midr;
	folder = lists_folder();
	if (folder && !access(folder, F_OK))
		lists_find(&lists, folder, search, &ignored);
	fill(catalog, &lists, false, true);
	lists_free(&lists);
	free(folder);
	return &catalog->pmus[index];
}

bool catalog_open(struct catalog *catalog, const char *list_path, warning_callback warn,
		  struct error *error)
{
	struct event_lists lists;
	bool good;

	*catalog = (struct catalog){ .warn = warn };
	find_pmus(catalog);
	if (!list_path)
		return true;
	if (!lists_find(&lists, list_path, (struct list_search){ .skipped = warn }, error))
		return false;
	good = fill(catalog, &lists, lists.all.count == 1, false);
	if (!good && lists.all.count)
		set_error(
			error,
			"%s has %zu lists, and none is for this machine's cores; name one, such as %s",
			list_path, lists.all.count, lists.all.items[0].path);
	else if (!good)
		set_error(error, "%s has no event list in it", list_path);
	lists_free(&lists);
	return good;
}

void catalog_close(struct catalog *catalog)
{
	for (struct pmu *pmu = catalog->pmus; pmu < catalog->pmus + catalog->count; pmu++) {
		array_for_each(event, pmu->events)
			free(event->listed.description);
		free(pmu->events.items);
	}
	catalog->count = 0;
}

/* Finds an event on one PMU by its name, or by its code if the name is null. */
static const struct known_event *find_event(struct catalog *catalog, size_t index, const char *name,
					    int32_t code)
{
	const struct pmu *pmu = catalog_pmu(catalog, index);

	array_for_each(event, pmu->events) {
		if (name ? pmcyc_same_event_name(name, event->listed.name) :
			   (int32_t)event->listed.code == code)
			return event;
	}
	return NULL;
}

static bool resolve_on(struct catalog *catalog, size_t index, const char *name,
		       struct meaning *meaning)
{
	const struct pmcyc_pmu *pmu = pmu_id(&catalog->pmus[index]);
	const bool built_in = !pmcyc_event_by_name(name, &meaning->id);
	/*
	 * A list may give a built-in name a different code. So look up a built-in name as well if
	 * the lists are already loaded, because the user named one or an earlier lookup read them.
	 */
	const bool look = !built_in ||
			  (catalog->pmus[index].has_events && meaning->id.type == PMCYC_TYPE_RAW);
	const struct known_event *event = look ? find_event(catalog, index, name, 0) : NULL;
	const bool known = event || built_in;
	struct pmcyc_event_id request;

	if (event)
		meaning->id = pmcyc_event_by_code(event->listed.code);
	meaning->support =
		known ? pmcyc_event_for_pmu(&meaning->id, pmu, &request) : PMCYC_UNSUPPORTED;
	if (meaning->support == PMCYC_UNVERIFIED && !event)
		event = find_event(catalog, index, NULL, meaning->id.code);
	if (meaning->support == PMCYC_UNVERIFIED && event && event->support == PMCYC_SUPPORTED)
		meaning->support = PMCYC_SUPPORTED;
	return known;
}

static bool refuse_name(struct catalog *catalog, const char *name, struct error *error)
{
	struct nearest nearest = { .name = name };
	struct pmcyc_event_id id;
	const char *built_in;
	char text[512];

	if (pmcyc_event_by_name(name, &id) == -ERANGE)
		return set_error(error, "event '%.100s': the highest code is 0xffff", name);
	if (*name && !name[strspn(name, "0123456789")])
		return set_error(
			error,
			"event '%.20s' is ambiguous: write 0x%.20s if it is hexadecimal, or 0x%llx if decimal",
			name, name, strtoull(name, NULL, 10));
	for (size_t i = 0; i < catalog->count; i++) {
		const struct pmu *pmu = catalog_pmu(catalog, i);

		array_for_each(event, pmu->events)
			nearest_offer(&nearest, event->listed.name);
	}
	for (size_t i = 0; (built_in = pmcyc_known_event(i, &id)); i++)
		nearest_offer(&nearest, built_in);
	return set_error(
		error,
		"unknown event '%.100s'; the nearest are %s; a core's own events need pmcyc events import",
		name, nearest_list(&nearest, text, sizeof(text)));
}

bool catalog_resolve(struct catalog *catalog, const char *name, struct meaning *meanings,
		     struct error *error)
{
	bool known = false;

	for (size_t i = 0; i < catalog->count; i++)
		known |= resolve_on(catalog, i, name, &meanings[i]);
	return known || refuse_name(catalog, name, error);
}
