// SPDX-License-Identifier: MIT
#include "caches.h"

#include <string.h>

#include "lib/base/text.h"

/* perf reads no further than this. */
#define PERF_INDEXES 4

static json_t *number_or_null(long long number)
{
	return number < 0 ? json_null() : json_integer(number);
}

static json_t *text_or_null(const char *text)
{
	return *text ? json_text(text) : json_null();
}

json_t *caches_json(const struct caches *caches)
{
	json_t *rows = json_array();

	array_for_each(cache, caches->all) {
		json_t *row = json_pack(
			"{so so so so so so so so so si}", "level", number_or_null(cache->level),
			"type", text_or_null(cache->type), "size", number_or_null(cache->size),
			"size_text", text_or_null(cache->size_text), "line_size",
			number_or_null(cache->line_size), "ways", number_or_null(cache->ways),
			"sets", number_or_null(cache->sets), "cpu_list",
			text_or_null(cache->cpu_list), "cpus", cpus_json(&cache->cpus), "index",
			cache->index);

		json_array_append_new(rows, row);
	}
	return rows;
}

static bool alike(const struct cache *a, const struct cache *b)
{
	return caches_have_same_shape(a, b) && cpuset_count(&a->cpus) == cpuset_count(&b->cpus);
}

static void print_figure(int width, long long number, const char *unit)
{
	if (number > 0)
		printf(" %*lld%s", width - (int)strlen(unit), number, unit);
	else
		printf(" %*s", width, "unknown");
}

/* Prints one line for all the caches like this one, if it is the first of them. */
static void print_alike(const struct caches *caches, const struct cache *first)
{
	const int shift = first->size % (1 << 20) == 0 ? 20 : first->size % (1 << 10) == 0 ? 10 : 0;
	struct cpuset cpus = { 0 };
	struct cpulist list;
	size_t count = 0;

	array_for_each(cache, caches->all) {
		if (!alike(first, cache))
			continue;
		if (cache < first)
			return;
		cpuset_for_each(cpu, &cache->cpus)
			cpuset_add(&cpus, cpu);
		count++;
	}
	printf("L%c    %-11.11s", "?123456789ABCDEF"[first->level > 0 ? first->level : 0],
	       *first -> type ? first -> type : "unknown");
	print_figure(9, first->size >> shift, shift == 20 ? " MiB" : shift ? " KiB" : " B");
	print_figure(8, first->line_size, " B");
	print_figure(8, first->ways, "");
	printf(" %6zu", count);
	print_figure(10, (long long)cpuset_count(&first->cpus), "");
	printf("  %s\n", cpuset_format(&cpus, &list));
}

void caches_print(const struct caches *caches, const struct named_cpus *core_types)
{
	struct cpulist list;

	array_for_each(type, core_types->all)
		printf("Core type %s: CPU %s\n", type->name, cpuset_format(&type->cpus, &list));
	if (caches->all.count)
		printf("\n%-5s %-11s %9s %8s %8s %6s %10s  %s\n", "level", "type", "size", "line",
		       "ways", "caches", "CPUs each", "CPUs");
	else
		printf("\nsysfs describes no cache.\n");
	array_for_each(cache, caches->all)
		print_alike(caches, cache);
}

static bool is_fully_known(const struct cache *cache)
{
	return cache->level >= 0 && cache->line_size >= 0 && cache->ways >= 0 && cache->sets >= 0 &&
	       *cache->type && *cache->size_text && *cache->cpu_list;
}

bool caches_print_as_perf(const struct caches *caches)
{
	array_for_each(cache, caches->all) {
		if (cache->index < PERF_INDEXES && !is_fully_known(cache))
			return false;
	}
	printf("# CPU cache info:\n");
	array_for_each(cache, caches->all) {
		if (cache->index < PERF_INDEXES)
			printf("#  L%lld %-15s %8s [%s]\n", cache->level, cache->type,
			       cache->size_text, cache->cpu_list);
	}
	return true;
}
