// SPDX-License-Identifier: MIT
#include "caches.h"

#include <dirent.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "machine.h"

#define MAX_INDEXES 32

static void read_text(char *text, size_t size, const char *folder, const char *name)
{
	read_line(text, size, "%s/%s", folder, name);
	for (char *end = strchr(text, '\0'); end > text && end[-1] == ' '; end--)
		end[-1] = '\0';
}

static long long read_count(const char *folder, const char *name)
{
	const long long count = read_number(-1, "%s/%s", folder, name);

	return count < 0 ? -1 : count;
}

static long long bytes_of(const char *text)
{
	char *unit;
	const double number = strtod(text, &unit);
	const double bytes = number * (*unit == 'K' ? 0x1p10 : *unit == 'M' ? 0x1p20 : !*unit);

	return bytes >= 1 && bytes < 0x1p60 ? (long long)bytes : -1;
}

/* The cache's cpu_list points into "list". */
static bool read_cache(struct cache *cache, const char *folder, struct cpulist *list,
		       struct error *error)
{
	const char *wrong;

	cache->level = read_count(folder, "level");
	cache->line_size = read_count(folder, "coherency_line_size");
	cache->ways = read_count(folder, "ways_of_associativity");
	cache->sets = read_count(folder, "number_of_sets");
	read_text(cache->type, sizeof(cache->type), folder, "type");
	read_text(cache->size_text, sizeof(cache->size_text), folder, "size");
	read_text(list->text, sizeof(list->text), folder, "shared_cpu_list");
	cache->size = bytes_of(cache->size_text);
	cache->cpu_list = list->text;
	wrong = cpuset_parse(&cache->cpus, list->text);
	if (wrong)
		return set_error(error, "%s/shared_cpu_list: %s", folder, wrong);
	return cache->level <= CACHE_MAX_LEVEL ||
	       set_error(error, "%s/level: the highest level of cache is %d", folder,
			 CACHE_MAX_LEVEL);
}

bool caches_have_same_shape(const struct cache *a, const struct cache *b)
{
	return a->level == b->level && a->line_size == b->line_size && a->ways == b->ways &&
	       a->sets == b->sets && !strcmp(a->type, b->type) &&
	       !strcmp(a->size_text, b->size_text);
}

/*
 * Inserts the cache after the others of its level, unless it is already listed. Returns false if
 * out of memory.
 */
static bool add_cache(struct caches *caches, struct cache cache)
{
	struct cache *place;

	array_for_each(known, caches->all) {
		if (caches_have_same_shape(known, &cache) &&
		    !strcmp(known->cpu_list, cache.cpu_list))
			return true;
	}
	cache.cpu_list = strdup(cache.cpu_list);
	place = cache.cpu_list ? TRY_APPEND(caches->all) : NULL;
	if (!place) {
		free(cache.cpu_list);
		return false;
	}
	for (; place > caches->all.items && place[-1].level > cache.level; place--)
		*place = place[-1];
	*place = cache;
	return true;
}

static bool read_cpu(struct caches *caches, const char *root, int cpu, struct error *error)
{
	for (int index = 0; index < MAX_INDEXES; index++) {
		struct cache cache = { .index = index };
		char folder[PATH_MAX];
		struct cpulist list;

		snprintf(folder, sizeof(folder), "%s" CPU_FOLDER "/cpu%d/cache/index%d", root, cpu,
			 index);
		if (access(folder, F_OK))
			break;
		if (!read_cache(&cache, folder, &list, error))
			return false;
		if (!add_cache(caches, cache))
			return set_error(error, "out of memory");
	}
	return true;
}

/* A copied tree may lack the files that list its CPUs, so look for the cpuN folders instead. */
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

bool caches_read(struct caches *caches, const char *root, struct error *error)
{
	*caches = (struct caches){ 0 };
	find_cpus(root, &caches->cpus);
	cpuset_for_each(cpu, &caches->cpus) {
		if (!read_cpu(caches, root, cpu, error))
			return false;
	}
	return cpuset_count(&caches->cpus) ||
	       set_error(error, "there is no CPU under %s" CPU_FOLDER, root);
}

void caches_free(struct caches *caches)
{
	array_for_each(cache, caches->all)
		free(cache->cpu_list);
	free(caches->all.items);
	*caches = (struct caches){ 0 };
}
