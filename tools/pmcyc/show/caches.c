// SPDX-License-Identifier: MIT
#include "caches.h"

#include <string.h>

#include "lib/base/text.h"
#include "table.h"

/* perf reads only this many of a CPU's cache folders in sysfs. */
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

static void add_figure(struct table *table, long long number, const char *unit)
{
	if (number > 0)
		table_cell(table, "%lld%s", number, unit);
	else
		table_cell(table, "unknown");
}

/* Adds one row for all the caches like this one, if it is the first of them. */
static void add_alike(struct table *table, const struct caches *caches, const struct cache *first)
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
	table_cell(table, "L%c", "?123456789ABCDEF"[first->level > 0 ? first->level : 0]);
	table_cell(table, "%.11s", *first->type ? first->type : "unknown");
	add_figure(table, first->size >> shift, shift == 20 ? " MiB" : shift ? " KiB" : " B");
	add_figure(table, first->line_size, " B");
	add_figure(table, first->ways, "");
	table_cell(table, "%zu", count);
	add_figure(table, (long long)cpuset_count(&first->cpus), "");
	table_cell(table, "%s", cpuset_format(&cpus, &list));
}

void caches_print(const struct caches *caches, const struct named_cpus *core_types)
{
	static const char *const figures[] = { "size", "line", "ways", "caches", "CPUs each" };
	struct table table = { 0 };
	struct cpulist list;

	array_for_each(type, core_types->all)
		printf("Core type %s: CPU %s\n", type->name, cpuset_format(&type->cpus, &list));
	printf(caches->all.count ? "\n" : "\nsysfs describes no cache.\n");
	if (!caches->all.count)
		return;
	table_column(&table, "level", COLUMN_WORD, RANK_ALWAYS);
	table_column(&table, "type", COLUMN_WORD, RANK_ALWAYS);
	for (size_t i = 0; i < sizeof(figures) / sizeof(*figures); i++)
		table_column(&table, figures[i], COLUMN_NUMBER, RANK_ALWAYS);
	table_column(&table, "CPUs", COLUMN_TEXT, RANK_ALWAYS);
	array_for_each(cache, caches->all)
		add_alike(&table, caches, cache);
	table_print(&table, stdout);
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
