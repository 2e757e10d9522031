// SPDX-License-Identifier: MIT
#include "catalog.h"

#include <dirent.h>
#include <unistd.h>

#include "../file.h"
#include "../machine.h"
#include "../warning.h"
#include "describe.h"
#include "nearest.h"

const struct pmcyc_pmu_ *pmu_id(const struct pmu *pmu)
{
	return pmu->id.name[0] ? &pmu->id : NULL;
}

static int by_first_cpu(const void *a, const void *b)
{
	return cpuset_next(&((const struct pmu *)a)->cpus, 0) -
	       cpuset_next(&((const struct pmu *)b)->cpus, 0);
}

static void find_pmus(struct catalog *catalog)
{
	struct pmcyc_pmu_ ids[PMCYC_MAX_PMUS_];
	const int count = pmcyc_find_pmus_(ids);

	catalog->count = count > 0 ? (size_t)count : 1;
	for (size_t i = 0; i < catalog->count; i++) {
		struct pmu *pmu = &catalog->pmus[i];
		struct cpulist line;

		machine_cpus(&pmu->cpus, "possible");
		if (count > 0)
			pmu->id = ids[i];
		if (count > 0 && !read_line(line.text, sizeof(line.text),
					    PMCYC_PMU_FOLDER_ "/%s/cpus", ids[i].name))
			cpuset_parse(&pmu->cpus, line.text);
		cpuset_for_each(cpu, &pmu->cpus)
			pmu->midr = pmu->midr ?: machine_midr("", cpu);
	}
	qsort(catalog->pmus, catalog->count, sizeof(catalog->pmus[0]), by_first_cpu);
}

/* Beyond the common events, only a list for this very core vouches for a code. */
static json_t *support_of(const struct pmu *pmu, uint32_t code, bool vouched)
{
	const enum pmcyc_support_ support =
		pmu_id(pmu) ? pmcyc_core_has_(&pmu->id, code) : PMCYC_MAY_HAVE_;

	if (support != PMCYC_MAY_HAVE_)
		return json_boolean(support == PMCYC_HAS_);
	return vouched && pmu_id(pmu) ? json_true() : json_null();
}

/* "known" has the events so far under their folded names. The first of a name stands. */
static void add_event(json_t *known, const struct pmu *pmu, json_t *event, bool vouched)
{
	char *key = strdup(text_of(event, "name"));

	for (char *at = key; at && *at; at++)
		*at = (char)pmcyc_fold_(*at);
	if (key && !json_object_get(known, key)) {
		json_object_set_new(event, "supported",
				    support_of(pmu, (uint32_t)number_of(event, "code"), vouched));
		json_object_set(known, key, event);
	}
	free(key);
	json_decref(event);
}

static void add_list(json_t *known, const struct pmu *pmu, const json_t *list)
{
	json_t *event;
	size_t i;

	json_array_foreach(json_object_get(list, "events"), i, event)
		add_event(known, pmu, json_copy(event), list_covers(list, pmu->midr));
}

static void add_from_sysfs(json_t *known, const struct pmu *pmu)
{
	char path[128];
	DIR *folder;

	snprintf(path, sizeof(path), PMCYC_PMU_FOLDER_ "/%s/events", pmu->id.name);
	folder = pmu_id(pmu) ? opendir(path) : NULL;
	for (const struct dirent *entry; folder && (entry = readdir(folder));) {
		const long code = pmcyc_pmu_number_(pmu->id.name, "events", entry->d_name);

		if (code >= 0)
			add_event(known, pmu,
				  json_pack("{ss si so}", "name", entry->d_name, "code", (int)code,
					    "description", describe_common_event(entry->d_name)),
				  true);
	}
	if (folder)
		closedir(folder);
}

static int by_code(const void *a, const void *b)
{
	const json_t *x = *(json_t *const *)a, *y = *(json_t *const *)b;

	return (int)(number_of(x, "code") - number_of(y, "code")) ?:
		       strcmp(text_of(x, "name"), text_of(y, "name"));
}

static json_t *sorted(json_t *known)
{
	json_t **all = calloc(json_object_size(known) + 1, sizeof(json_t *)),
	       *events = json_array(), *event;
	size_t count = 0;
	const char *key;

	if (!all)
		return events;
	json_object_foreach(known, key, event)
		all[count++] = event;
	qsort(all, count, sizeof(json_t *), by_code);
	for (size_t i = 0; i < count; i++)
		json_array_append(events, all[i]);
	free(all);
	return events;
}

/* Returns whether any list was used. */
static bool fill(struct catalog *catalog, const json_t *lists, bool any_core, bool with_sysfs)
{
	bool used = false;

	for (struct pmu *pmu = catalog->pmus; pmu < catalog->pmus + catalog->count; pmu++) {
		json_t *known = json_object(), *list;
		size_t i;

		json_array_foreach(lists, i, list) {
			if (any_core || list_covers(list, pmu->midr)) {
				add_list(known, pmu, list);
				used = true;
			}
		}
		if (with_sysfs)
			add_from_sysfs(known, pmu);
		pmu->events = sorted(known);
		json_decref(known);
	}
	return used;
}

const json_t *catalog_events(struct catalog *catalog, size_t pmu)
{
	uint32_t midrs[PMCYC_MAX_PMUS_];
	const struct list_search search = { midrs, catalog->count, catalog->warn };
	struct problem ignored;
	json_t *lists = NULL;
	char *folder;

	if (catalog->pmus[pmu].events)
		return catalog->pmus[pmu].events;
	for (size_t i = 0; i < catalog->count; i++)
		midrs[i] = catalog->pmus[i].midr;
	folder = lists_folder();
	if (folder && !access(folder, F_OK))
		lists = lists_find(folder, search, &ignored);
	fill(catalog, lists, false, true);
	json_decref(lists);
	free(folder);
	return catalog->pmus[pmu].events;
}

bool catalog_open(struct catalog *catalog, const char *list_path, listener warn,
		  struct problem *problem)
{
	json_t *lists;
	bool good;

	*catalog = (struct catalog){ .warn = warn };
	find_pmus(catalog);
	if (!list_path)
		return true;
	lists = lists_find(list_path, (struct list_search){ 0 }, problem);
	good = lists && fill(catalog, lists, json_array_size(lists) == 1, false);
	if (lists && !good && json_array_size(lists))
		refuse(problem,
		       "%s has %zu lists, and none is for this machine's cores; name one, such as %s",
		       list_path, json_array_size(lists),
		       text_of(json_array_get(lists, 0), "path"));
	else if (lists && !good)
		refuse(problem, "%s has no event list in it", list_path);
	json_decref(lists);
	return good;
}

void catalog_close(struct catalog *catalog)
{
	for (size_t i = 0; i < catalog->count; i++)
		json_decref(catalog->pmus[i].events);
	catalog->count = 0;
}

/* By name, or by code if the name is null. */
static const json_t *find_event(struct catalog *catalog, size_t pmu, const char *name, int32_t code)
{
	const json_t *event;
	size_t i;

	json_array_foreach(catalog_events(catalog, pmu), i, event) {
		if (name ? pmcyc_same_name_(name, strlen(name), text_of(event, "name")) :
			   (int32_t)number_of(event, "code") == code)
			return event;
	}
	return NULL;
}

static bool resolve_on(struct catalog *catalog, size_t index, const char *name,
		       struct meaning *meaning)
{
	const struct pmcyc_pmu_ *pmu = pmu_id(&catalog->pmus[index]);
	const bool built_in = !pmcyc_event_by_name_(name, strlen(name), &meaning->id);
	/* A list that was named, or has been read anyway, may give a common name another code. */
	const bool look =
		!built_in || (catalog->pmus[index].events && meaning->id.type == PMCYC_RAW_);
	const json_t *event = look ? find_event(catalog, index, name, 0) : NULL;
	struct pmcyc_perf_attr_ attr;

	if (event)
		meaning->id = pmcyc_raw_event_((uint32_t)number_of(event, "code"));
	meaning->support =
		event || built_in ? pmcyc_describe_event_(&meaning->id, pmu, &attr) : PMCYC_LACKS_;
	if (meaning->support == PMCYC_MAY_HAVE_ &&
	    json_is_true(json_object_get(
		    event ?: find_event(catalog, index, NULL, meaning->id.code), "supported")))
		meaning->support = PMCYC_HAS_;
	return event || built_in;
}

static bool refuse_name(struct catalog *catalog, const char *name, struct problem *problem)
{
	struct nearest nearest = { .name = name };
	const json_t *event;
	char text[512];
	size_t i;

	if (pmcyc_raw_code_(name, strlen(name)) == -ERANGE)
		return refuse(problem, "event '%.100s': codes end at 0xffff", name);
	if (*name && !name[strspn(name, "0123456789")])
		return refuse(
			problem,
			"event '%.20s' is ambiguous: write 0x%.20s if it is hexadecimal, or 0x%llx if decimal",
			name, name, strtoull(name, NULL, 10));
	for (size_t pmu = 0; pmu < catalog->count; pmu++) {
		json_array_foreach(catalog_events(catalog, pmu), i, event)
			nearest_offer(&nearest, text_of(event, "name"));
	}
	for (const struct pmcyc_generic_ *generic = pmcyc_generics_(); generic->name; generic++)
		nearest_offer(&nearest, generic->name);
	for (uint32_t code = 0; pmcyc_common_name_(code); code = pmcyc_next_common_(code))
		nearest_offer(&nearest, pmcyc_common_name_(code));
	return refuse(
		problem,
		"unknown event '%.100s'; the nearest are %s; a core's own events need pmcyc events import",
		name, nearest_list(&nearest, text, sizeof(text)));
}

bool catalog_resolve(struct catalog *catalog, const char *name, struct meaning *meanings,
		     struct problem *problem)
{
	bool known = false;

	for (size_t i = 0; i < catalog->count; i++)
		known |= resolve_on(catalog, i, name, &meanings[i]);
	return known || refuse_name(catalog, name, problem);
}
