// SPDX-License-Identifier: MIT
#include "caches.h"

#include <dirent.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "file.h"
#include "machine.h"
#include "text.h"
#include "warning.h"

#define MAX_INDEXES 32
#define MAX_LEVEL 15
#define PERF_INDEXES 4

static json_t *read_text(const char *folder, const char *name)
{
	struct cpulist line;
	char *end;

	read_line(line.text, sizeof(line.text), "%s/%s", folder, name);
	for (end = strchr(line.text, '\0'); end > line.text && end[-1] == ' '; end--)
		end[-1] = '\0';
	return *line.text ? json_text(line.text) : json_null();
}

static json_t *read_count(const char *folder, const char *name)
{
	const long long count = read_number(-1, "%s/%s", folder, name);

	return count < 0 ? json_null() : json_integer(count);
}

static json_t *bytes_of(const json_t *text)
{
	char *unit;
	const double number = strtod(json_string_value(text) ?: "", &unit);
	const double bytes = number * (*unit == 'K' ? 0x1p10 : *unit == 'M' ? 0x1p20 : !*unit);

	return bytes >= 1 && bytes < 0x1p60 ? json_integer((json_int_t)bytes) : json_null();
}

static json_t *read_cache(const char *folder, struct problem *problem)
{
	json_t *size = read_text(folder, "size"), *cpus = json_array();
	json_t *cache =
		json_pack("{so so so so so so so so so}", "level", read_count(folder, "level"),
			  "type", read_text(folder, "type"), "size", bytes_of(size), "size_text",
			  size, "line_size", read_count(folder, "coherency_line_size"), "ways",
			  read_count(folder, "ways_of_associativity"), "sets",
			  read_count(folder, "number_of_sets"), "cpu_list",
			  read_text(folder, "shared_cpu_list"), "cpus", cpus);
	struct cpuset set;
	const char *wrong = cpuset_parse(&set, text_of(cache, "cpu_list"));

	if (wrong)
		refuse(problem, "%s/shared_cpu_list: %s", folder, wrong);
	else if (number_of(cache, "level") > MAX_LEVEL)
		refuse(problem, "%s/level: levels end at %d", folder, MAX_LEVEL);
	if (wrong || number_of(cache, "level") > MAX_LEVEL) {
		json_decref(cache);
		return NULL;
	}
	cpuset_for_each(cpu, &set)
		json_array_append_new(cpus, json_integer(cpu));
	return cache;
}

/* "found" keeps each cache under its figures, in the order that they came. */
static bool read_cpu(const char *root, int cpu, json_t *found, struct problem *problem)
{
	for (int index = 0; index < MAX_INDEXES; index++) {
		char folder[PATH_MAX], *key;
		json_t *cache;

		snprintf(folder, sizeof(folder), "%s" CPU_FOLDER "/cpu%d/cache/index%d", root, cpu,
			 index);
		if (access(folder, F_OK))
			break;
		cache = read_cache(folder, problem);
		if (!cache)
			return false;
		key = json_dumps(cache, JSON_COMPACT);
		json_object_set_new(cache, "index", json_integer(index));
		if (!json_object_get(found, key))
			json_object_set(found, key, cache);
		json_decref(cache);
		free(key);
	}
	return true;
}

/* A copied tree may lack the files that list its CPUs, so go by the folders. */
static void find_cpus(const char *root, struct cpuset *cpus)
{
	char path[PATH_MAX];
	DIR *folder;

	memset(cpus, 0, sizeof(*cpus));
	snprintf(path, sizeof(path), "%s" CPU_FOLDER, root);
	folder = opendir(path);
	if (!folder)
		return;
	for (const struct dirent *entry; (entry = readdir(folder));) {
		const char *digits = entry->d_name + strlen("cpu");
		char *end;
		unsigned long cpu;

		if (strncmp(entry->d_name, "cpu", strlen("cpu")) != 0)
			continue;
		cpu = strtoul(digits, &end, 10);
		if (end > digits && !*end && cpu < CPUSET_MAX)
			cpuset_add(cpus, (int)cpu);
	}
	closedir(folder);
}

json_t *caches_read(const char *root, struct cpuset *cpus, struct problem *problem)
{
	json_t *found = json_object(), *caches = json_array(), *cache;
	const char *key;
	bool good;

	find_cpus(root, cpus);
	good = cpuset_count(cpus) || refuse(problem, "there is no CPU under %s" CPU_FOLDER, root);
	cpuset_for_each(cpu, cpus)
		good = good && read_cpu(root, cpu, found, problem);

	for (int level = 0; level <= MAX_LEVEL; level++) {
		json_object_foreach(found, key, cache) {
			if ((int)number_of(cache, "level") == level)
				json_array_append(caches, cache);
		}
	}
	json_decref(found);
	if (good)
		return caches;
	json_decref(caches);
	return NULL;
}

static const char *const figures[] = { "level", "type", "size_text", "line_size", "ways", "sets" };

static bool alike(const json_t *a, const json_t *b)
{
	for (size_t i = 0; i < sizeof(figures) / sizeof(figures[0]); i++) {
		if (!json_equal(json_object_get(a, figures[i]), json_object_get(b, figures[i])))
			return false;
	}
	return json_array_size(json_object_get(a, "cpus")) ==
	       json_array_size(json_object_get(b, "cpus"));
}

static void add_cpus(struct cpuset *set, const json_t *object)
{
	const json_t *cpu;
	size_t i;

	json_array_foreach(json_object_get(object, "cpus"), i, cpu)
		cpuset_add(set, (int)json_integer_value(cpu));
}

static void print_figure(int width, double number, const char *unit)
{
	if (number > 0)
		printf(" %*.0f%s", width - (int)strlen(unit), number, unit);
	else
		printf(" %*s", width, "unknown");
}

/* Prints every cache like this one, and takes them out of "rest". */
static void print_alike(json_t *rest, const json_t *first)
{
	const json_int_t size = json_integer_value(json_object_get(first, "size"));
	const int shift = size % (1 << 20) == 0 ? 20 : size % (1 << 10) == 0 ? 10 : 0;
	const size_t sharers = json_array_size(json_object_get(first, "cpus"));
	struct cpuset cpus = { 0 };
	struct cpulist list;
	size_t count = 0;

	for (size_t i = json_array_size(rest); i-- > 0;) {
		if (alike(first, json_array_get(rest, i))) {
			add_cpus(&cpus, json_array_get(rest, i));
			json_array_remove(rest, i);
			count++;
		}
	}
	printf("L%c    %-11.11s", "?123456789ABCDEF"[(int)number_of(first, "level")],
	       *text_of(first, "type") ? text_of(first, "type") : "unknown");
	print_figure(9, (double)(size >> shift), shift == 20 ? " MiB" : shift ? " KiB" : " B");
	print_figure(8, number_of(first, "line_size"), " B");
	print_figure(8, number_of(first, "ways"), "");
	printf(" %6zu", count);
	print_figure(10, (double)sharers, "");
	printf("  %s\n", cpuset_format(&cpus, &list));
}

void caches_print(const json_t *caches, const json_t *core_types)
{
	json_t *rest = json_copy((json_t *)caches);
	const json_t *type;
	size_t i;

	json_array_foreach(core_types, i, type) {
		struct cpuset cpus = { 0 };
		struct cpulist list;

		add_cpus(&cpus, type);
		printf("Core type %s: CPU %s\n", text_of(type, "name"),
		       cpuset_format(&cpus, &list));
	}
	if (json_array_size(caches))
		printf("\n%-5s %-11s %9s %8s %8s %6s %10s  %s\n", "level", "type", "size", "line",
		       "ways", "caches", "CPUs each", "CPUs");
	else
		printf("\nsysfs describes no cache.\n");
	/* "caches" keeps each one alive. */
	while (json_array_size(rest))
		print_alike(rest, json_array_get(rest, 0));
	json_decref(rest);
}

bool caches_print_as_perf(const json_t *caches)
{
	const json_t *cache;
	size_t i;

	json_array_foreach(caches, i, cache) {
		bool whole = *text_of(cache, "cpu_list");

		for (size_t f = 0; f < sizeof(figures) / sizeof(figures[0]); f++)
			whole &= !json_is_null(json_object_get(cache, figures[f]));
		if (!whole && number_of(cache, "index") < PERF_INDEXES)
			return false;
	}
	printf("# CPU cache info:\n");
	json_array_foreach(caches, i, cache) {
		if (number_of(cache, "index") < PERF_INDEXES)
			printf("#  L%.0f %-15s %8s [%s]\n", number_of(cache, "level"),
			       text_of(cache, "type"), text_of(cache, "size_text"),
			       text_of(cache, "cpu_list"));
	}
	return true;
}
