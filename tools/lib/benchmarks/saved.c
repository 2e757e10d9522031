// SPDX-License-Identifier: MIT
#include "saved.h"

#include <math.h>
#include <pmcyc/pmu.h>
#include <stdlib.h>
#include <string.h>

#include "document.h"

#define MAX_NAMESAKES 256

const char *const trait_names[] = { "source", "core", "governor", "kernel", "compiler" };

const struct saved_benchmark *saved_find(const struct saved_side *side, const char *name)
{
	const json_t *place = json_object_get(side->places, name);

	return place ? &side->benchmarks.items[json_integer_value(place)] : NULL;
}

const struct saved_benchmark *saved_namesake(const struct saved_side *side,
					     const struct saved_benchmark *benchmark)
{
	return benchmark->namesake ? &side->benchmarks.items[benchmark->namesake] : NULL;
}

/*
 * An event can have several names, such as "instructions" and "inst_retired". The unit "cycles"
 * always means the clock's cycles, so it never matches an event.
 */
static bool is_same_event(const char *one, const char *other)
{
	struct pmcyc_event_id a, b;

	return strcmp(other, "cycles") != 0 &&
	       (pmcyc_same_event_name(one, other) ||
		(!pmcyc_event_by_name(one, &a) && !pmcyc_event_by_name(other, &b) && a.code >= 0 &&
		 a.code == b.code));
}

const struct saved_figures *saved_figures(const struct saved_run *run, const char *unit)
{
	array_for_each(figures, run->in) {
		if (!strcmp(figures->unit, unit))
			return figures;
	}
	array_for_each(figures, run->in) {
		if (figures->is_count && is_same_event(figures->unit, unit))
			return figures;
	}
	return NULL;
}

const char *run_fault(const struct saved_run *run, const char *unit)
{
	const struct saved_figures *f = saved_figures(run, unit);

	if (*run->error)
		return run->error;
	if (!f)
		return "the unit was not measured";
	if (!f->fault && !(f->median >= (f->is_count ? 0 : 1e-9) && f->median <= 1e18))
		return "its median is zero or out of range";
	return f->fault;
}

static void *checked(const struct document *document, void *allocated)
{
	if (!allocated)
		set_error(document->error, "out of memory");
	return allocated;
}

static struct saved_benchmark *find_or_add(const struct document *document, const char *name,
					   const char *program)
{
	struct saved_side *side = document->side;
	const size_t index = side->benchmarks.count;
	struct saved_benchmark *benchmark;
	size_t namesakes = 0, last = 0;

	for (const struct saved_benchmark *b = saved_find(side, name); b;
	     b = saved_namesake(side, b)) {
		last = (size_t)(b - side->benchmarks.items);
		if (!*program || !*b->program || !strcmp(b->program, program))
			return &side->benchmarks.items[last];
		namesakes++;
	}
	if (namesakes == MAX_NAMESAKES) {
		set_error(document->error, "over %d programs have a benchmark '%.100s'",
			  MAX_NAMESAKES, name);
		return NULL;
	}
	benchmark = checked(document, TRY_APPEND(side->benchmarks));
	if (!benchmark)
		return NULL;
	benchmark->name = strdup(name);
	benchmark->program = strdup(program);
	side->places = side->places ?: json_object();
	if (namesakes)
		side->benchmarks.items[last].namesake = index;
	else if (json_object_set_new(side->places, name, json_integer((json_int_t)index)))
		return checked(document, NULL);
	return checked(document, benchmark->name && benchmark->program ? benchmark : NULL);
}

struct saved_benchmark *document_benchmark(const struct document *document, const char *name,
					   const char *program, json_t *seen)
{
	const json_int_t number = json_integer_value(json_object_get(seen, name)) + 1;
	struct saved_benchmark *benchmark;
	char *numbered;

	if (json_object_set_new(seen, name, json_integer(number)) ||
	    asprintf(&numbered, "%s (%lld)", name, number) < 0)
		return checked(document, NULL);
	benchmark = find_or_add(document, number > 1 ? numbered : name, program ?: "");
	free(numbered);
	return benchmark;
}

struct saved_run *document_run(const struct document *document, struct saved_benchmark *benchmark)
{
	struct saved_run *run = checked(document, TRY_APPEND(benchmark->runs));
	const char *slash = strrchr(document->file, '/');

	if (!run)
		return NULL;
	run->process = document->side->documents;
	snprintf(run->place, sizeof(run->place), "%.90s, line %zu",
		 slash ? slash + 1 : document->file, document->line);
	return run;
}

struct saved_figures *document_figures(const struct document *document, struct saved_run *run,
				       const char *unit)
{
	struct saved_figures *figures = checked(document, TRY_APPEND(run->in));

	if (!figures)
		return NULL;
	snprintf(figures->unit, sizeof(figures->unit), "%s", unit);
	figures->mean = NAN;
	return figures;
}

void saved_free(struct saved_side *side)
{
	array_for_each(benchmark, side->benchmarks) {
		array_for_each(run, benchmark->runs) {
			array_for_each(figures, run->in)
				free(figures->samples.items);
			free(run->in.items);
		}
		free(benchmark->runs.items);
		free(benchmark->name);
		free(benchmark->program);
	}
	free(side->benchmarks.items);
	json_decref(side->places);
}
