// SPDX-License-Identifier: MIT
/*
 * Reads Google Benchmark's JSON. Each repetition becomes a run. Aggregates, such as the mean, are
 * used only if the repetitions were not saved.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "document.h"

/* Keys that describe a row. Every other number in a row is a time or a counter. */
static const char *const own_keys[] = { "family_index",
					"per_family_instance_index",
					"repetitions",
					"repetition_index",
					"threads",
					"iterations",
					NULL };

static bool ends_with(const char *text, const char *end)
{
	return strlen(text) > strlen(end) && !strcmp(text + strlen(text) - strlen(end), end);
}

/*
 * Returns the name of the aggregate that a row contains, or null for a plain repetition. Old
 * versions of Google Benchmark mark an aggregate only by a suffix on the row's name.
 */
static const char *aggregate_of(const json_t *row)
{
	static const char *const ends[] = { "_mean", "_median", "_stddev" };

	for (size_t i = 0; i < sizeof(ends) / sizeof(*ends) && !text_of(row, "run_name"); i++) {
		if (ends_with(text_of(row, "name"), ends[i]))
			return ends[i] + 1;
	}
	return text_of(row, "aggregate_name");
}

/*
 * Finds or adds the group for the benchmark that this row belongs to. A group is the object { name,
 * repetitions: [...], mean, median, stddev }. Returns null if out of memory.
 */
static json_t *group_of(json_t *groups, const json_t *row)
{
	const char *name = text_of(row, "run_name") ?: text_of(row, "name");
	const size_t end =
		!text_of(row, "run_name") && aggregate_of(row) ? strlen(aggregate_of(row)) + 1 : 0;
	json_t *group;
	char *key;

	/* Two benchmarks can have the same name, so the key includes their indexes. */
	if (asprintf(&key, "%g %g %.*s", number_of(row, "family_index"),
		     number_of(row, "per_family_instance_index"), (int)(strlen(name) - end),
		     name) < 0)
		return NULL;
	if (!json_object_get(groups, key))
		json_object_set_new(
			groups, key,
			json_pack("{ss% s[]}", "name", name, strlen(name) - end, "repetitions"));
	group = json_object_get(groups, key);
	free(key);
	return group;
}

static bool group_rows(const struct document *document, json_t *groups)
{
	json_t *row, *group;
	size_t i;

	json_array_foreach(json_object_get(document->root, "benchmarks"), i, row) {
		if (!text_of(row, "name"))
			return set_error(document->error, "benchmark %zu has no name", i + 1);
		/* A complexity fit is computed from other rows, and has no time of its own. */
		if (json_object_get(row, "big_o") || json_object_get(row, "rms"))
			continue;
		group = group_of(groups, row);
		if (!group)
			return set_error(document->error, "out of memory");
		if (!aggregate_of(row))
			json_array_append(json_object_get(group, "repetitions"), row);
		else if (!json_object_get(group, aggregate_of(row)))
			json_object_set(group, aggregate_of(row), row);
	}
	return true;
}

/* The nanoseconds in the row's unit of time, or 0 if that is unknown. */
static double ns_per_unit(const json_t *row)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };

	for (size_t i = 0; i < sizeof(units) / sizeof(*units); i++) {
		if (!strcmp(text_of(row, "time_unit") ?: "ns", units[i]))
			return pow(1000, (double)i);
	}
	return 0;
}

/* Whether a key is a measurement for which less is better. That excludes rates. */
static bool is_cost(const char *key)
{
	for (const char *const *own = own_keys; *own; own++) {
		if (!strcmp(key, *own))
			return false;
	}
	return !ends_with(key, "_per_second");
}

/* If "row" is an aggregate, "deviations" is the row with its standard deviations, or null. */
static bool read_row(const struct document *document, struct saved_run *run, json_t *row,
		     const json_t *deviations)
{
	/* Our adapter, google_benchmark.hpp, always writes these two counters together. */
	const bool adapted = json_object_get(row, "cycles") && json_object_get(row, "spoiled");
	const json_t *number;
	const char *key;

	run->skipped = is_set(row, "skipped");
	if (run->skipped || is_set(row, "error_occurred")) {
		snprintf(run->error, sizeof(run->error), "no result: %s",
			 text_of(row, run->skipped ? "skip_message" : "error_message") ?:
				 "no reason is given");
		return true;
	}
	if (!json_is_number(json_object_get(row, "real_time")) &&
	    !json_is_null(json_object_get(row, "real_time")))
		return set_error(document->error, "'%.100s' has no number for \"real_time\"",
				 text_of(row, "name"));
	if (!ns_per_unit(row))
		return set_error(document->error, "'%.100s' has the unknown time unit '%.20s'",
				 text_of(row, "name"), text_of(row, "time_unit"));
	json_object_foreach(row, key, number) {
		const bool is_time = !strcmp(key, "real_time") || !strcmp(key, "cpu_time");
		const bool is_cycles = !strcmp(key, "cycles");
		struct saved_figures *f;

		if (!json_is_number(number) || !is_cost(key) || (is_cycles && !adapted))
			continue;
		f = document_figures(document, run, !strcmp(key, "real_time") ? "ns" : key);
		if (!f)
			return false;
		f->median = json_number_value(number) * (is_time ? ns_per_unit(row) : 1);
		f->low = f->high = f->min = f->p90 = f->median;
		f->deviation = number_of(deviations, key) / fmax(json_number_value(number), 1e-300);
		f->is_count = !is_time && !is_cycles;
		f->timed = is_time || (is_cycles && number_of(row, "estimated") > 0);
		if (is_cycles && number_of(row, "spoiled") >= 1)
			f->fault = "hardly an iteration was clean";
	}
	return true;
}

static bool read_group(const struct document *document, const json_t *group, json_t *seen)
{
	const json_t *context = json_object_get(document->root, "context");
	const json_t *repetitions = json_object_get(group, "repetitions");
	const json_t *deviations = json_object_get(group, "stddev");
	struct saved_benchmark *saved = document_benchmark(document, text_of(group, "name"),
							   text_of(context, "executable"), seen);
	struct saved_run *run;
	json_t *row;
	size_t i;

	if (!saved)
		return false;
	json_array_foreach(repetitions, i, row) {
		run = document_run(document, saved);
		if (!run || !read_row(document, run, row, NULL))
			return false;
	}
	if (json_array_size(repetitions))
		return true;
	row = json_object_get(group, "median") ?: json_object_get(group, "mean");
	if (!row)
		return set_error(document->error, "'%.100s' has no repetition, median or mean",
				 saved->name);
	run = document_run(document, saved);
	if (run && deviations)
		run->aggregated = (size_t)fmin(fmax(number_of(row, "repetitions"), 0), 1e6);
	return run && read_row(document, run, row, deviations);
}

bool read_google_document(const struct document *document)
{
	json_t *groups = json_object(), *seen = json_object();
	bool fine = group_rows(document, groups);
	const json_t *group;
	const char *key;

	json_object_foreach(groups, key, group)
		fine = fine && read_group(document, group, seen);
	json_decref(groups);
	json_decref(seen);
	return fine;
}
