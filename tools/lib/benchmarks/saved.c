// SPDX-License-Identifier: MIT
#include "saved.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "lib/base/file.h"
#include "lib/base/folder.h"

#define NEWEST_FORMAT 2
#define MAX_FILE_MIB 256
#define BLANKS " \t\r\n"

const char *const unit_names[] = { "cycles", "ns", NULL };
const char *const trait_names[] = { "source", "core", "governor", "kernel", "compiler", NULL };

static const char *text_of(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

static bool read_figures(struct saved_figures *f, json_t *benchmark, enum unit unit,
			 struct error *error)
{
	const json_t *sample;
	size_t i;

	if (json_unpack(json_object_get(benchmark, unit_names[unit]), "{sF sF sF sF sF}", "median",
			&f->median, "low", &f->low, "high", &f->high, "min", &f->min, "p90",
			&f->p90))
		return set_error(error, "'%.100s' lacks a figure under \"%s\"",
				 text_of(benchmark, "name"), unit_names[unit]);
	json_array_foreach(
		json_object_get(benchmark, unit == UNIT_NS ? "sample_ns" : "sample_cycles"), i,
		sample) {
		float *kept = TRY_APPEND(f->samples);

		if (!kept)
			return set_error(error, "out of memory");
		*kept = (float)json_number_value(sample);
	}
	return true;
}

static bool read_run(struct saved_run *run, json_t *benchmark, const json_t *machine,
		     struct error *error)
{
	for (size_t i = 0; i < TRAITS; i++)
		snprintf(run->traits[i], sizeof(run->traits[i]), "%s",
			 text_of(benchmark, trait_names[i])	  ?:
				 text_of(machine, trait_names[i]) ?:
								    "");
	if (text_of(benchmark, "error")) {
		snprintf(run->error, sizeof(run->error), "no result: %s",
			 text_of(benchmark, "error"));
		return true;
	}
	run->spoiled = json_is_true(json_object_get(benchmark, "spoiled"));
	run->below_noise = json_is_true(json_object_get(benchmark, "below_noise"));
	run->estimated = json_is_true(json_object_get(benchmark, "estimated"));
	run->rate_changed = json_is_true(json_object_get(benchmark, "rate_changed"));
	run->empty = json_is_true(json_object_get(benchmark, "empty"));
	run->hz = json_number_value(json_object_get(benchmark, "hz"));
	return read_figures(&run->in[UNIT_CYCLES], benchmark, UNIT_CYCLES, error) &&
	       read_figures(&run->in[UNIT_NS], benchmark, UNIT_NS, error);
}

const struct saved_benchmark *saved_find(const struct saved_side *side, const char *name)
{
	const json_t *place = json_object_get(side->places, name);

	return place ? &side->benchmarks.items[json_integer_value(place)] : NULL;
}

/* "seen" counts each name in this run of the program. Returns null without memory. */
static struct saved_run *add_run(struct saved_side *side, const char *name, json_t *seen)
{
	const json_int_t number = json_integer_value(json_object_get(seen, name)) + 1;
	struct saved_benchmark *benchmark;
	char *unique;

	if (json_object_set_new(seen, name, json_integer(number)) ||
	    (number > 1 ? asprintf(&unique, "%s (%lld)", name, number) :
			  asprintf(&unique, "%s", name)) < 0)
		return NULL;
	benchmark = (struct saved_benchmark *)saved_find(side, unique);
	if (benchmark) {
		free(unique);
		return TRY_APPEND(benchmark->runs);
	}
	benchmark = TRY_APPEND(side->benchmarks);
	if (!benchmark) {
		free(unique);
		return NULL;
	}
	benchmark->name = unique;
	side->places = side->places ?: json_object();
	if (json_object_set_new(side->places, unique,
				json_integer((json_int_t)side->benchmarks.count - 1)))
		return NULL;
	return TRY_APPEND(benchmark->runs);
}

/* "processes" has, for each process in this file, the count of each name. */
static bool add_document(struct saved_side *side, json_t *document, json_t *processes,
			 struct error *error)
{
	const double format = json_number_value(json_object_get(document, "format"));
	const char *process = text_of(document, "process") ?: "";
	json_t *benchmark;
	size_t i;

	if (format < 1 || format > NEWEST_FORMAT)
		return set_error(error, "it has format %g, and this pmcyc reads 1 to %d", format,
				 NEWEST_FORMAT);
	/* In format 1, each document is taken for a run. */
	if (!*process || !json_object_get(processes, process))
		json_object_set_new(processes, process, json_object());
	json_array_foreach(json_object_get(document, "benchmarks"), i, benchmark) {
		struct saved_run *run;

		if (!text_of(benchmark, "name"))
			return set_error(error, "benchmark %zu has no name", i + 1);
		run = add_run(side, text_of(benchmark, "name"),
			      json_object_get(processes, process));
		if (!run)
			return set_error(error, "out of memory");
		if (!read_run(run, benchmark, json_object_get(document, "machine"), error))
			return false;
	}
	return true;
}

/* Whether what follows this brace is how results begin, as printed or with their keys sorted. */
static bool begins_results(const char *brace)
{
	const char *key = brace + 1 + strspn(brace + 1, BLANKS);

	return *key && (!strncmp(key, "\"format\"", strnlen(key, strlen("\"format\""))) ||
			!strncmp(key, "\"benchmarks\"", strlen("\"benchmarks\"")));
}

static bool fails_at(const char *text, const char *at, struct error *error)
{
	const struct error cause = *error;
	size_t line = 1;

	for (; text < at; text++)
		line += *text == '\n';
	return set_error(error, "line %zu: %.900s", line, cause.text);
}

bool saved_parse(struct saved_side *side, const char *text, size_t size, struct error *error)
{
	const char *at = text, *const end = text + size;
	json_t *processes = json_object();
	bool fine = true, found = false;

	while (fine && (at = memchr(at, '{', (size_t)(end - at)))) {
		json_error_t where;
		json_t *document =
			json_loadb(at, (size_t)(end - at), JSON_DISABLE_EOF_CHECK, &where);
		const bool is_ours = json_is_array(json_object_get(document, "benchmarks")) &&
				     json_object_get(document, "format");

		if (is_ours)
			fine = add_document(side, document, processes, error);
		else if (!document && begins_results(at))
			fine = set_error(error, "the results are cut short or damaged: %s",
					 where.text);
		fine = fine || fails_at(text, at, error);
		found |= is_ours;
		json_decref(document);
		/* The last byte that was read may be the brace of the next document. */
		at += where.position > 2 ? where.position - 1 : 1;
	}
	json_decref(processes);
	if (fine && !found)
		return set_error(
			error,
			"it has no results of bench.h as JSON in UTF-8; a suite prints them with --json");
	return fine;
}

static bool read_one(struct saved_side *side, const char *path, struct error *error)
{
	size_t size;
	char *text = read_file(strcmp(path, "-") != 0 ? path : "/dev/stdin",
			       (size_t)MAX_FILE_MIB << 20, &size);
	struct error cause;
	bool fine;

	if (!text && errno == EFBIG)
		return set_error(error, "%.300s: it is over %d MiB; give a folder of smaller files",
				 path, MAX_FILE_MIB);
	if (!text)
		return set_error(error, "%.300s: %s", path, strerror(errno));
	fine = saved_parse(side, text, size, &cause);
	free(text);
	return fine || set_error(error, "%.300s: %.700s", path, cause.text);
}

bool saved_read(struct saved_side *side, const char *path, struct error *error)
{
	struct paths paths = { 0 };
	struct stat status;
	bool fine = true, found = false;

	if (stat(path, &status) || !S_ISDIR(status.st_mode))
		return read_one(side, path, error);
	if (!list_folder(&paths, path))
		fine = set_error(error, "%.300s: %s", path, strerror(errno));
	array_for_each(file, paths.all) {
		if (!fine || (!stat(*file, &status) && !S_ISREG(status.st_mode)))
			continue;
		found = true;
		fine = read_one(side, *file, error);
	}
	paths_free(&paths);
	return fine && (found || set_error(error, "%.300s: the folder has no files", path));
}

void saved_free(struct saved_side *side)
{
	array_for_each(benchmark, side->benchmarks) {
		array_for_each(run, benchmark->runs) {
			for (size_t unit = 0; unit < UNITS; unit++)
				free(run->in[unit].samples.items);
		}
		free(benchmark->runs.items);
		free(benchmark->name);
	}
	free(side->benchmarks.items);
	json_decref(side->places);
}
