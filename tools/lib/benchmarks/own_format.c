// SPDX-License-Identifier: MIT
/* Reads a JSON document that bench.h printed, in format 1 or 2. */
#include <math.h>
#include <string.h>

#include "document.h"

#define NEWEST_FORMAT 2

static bool read_samples(const struct document *document, struct saved_figures *f,
			 const json_t *samples)
{
	const json_t *sample;
	double sum = 0;
	size_t i;

	json_array_foreach(samples, i, sample) {
		float *kept = TRY_APPEND(f->samples);

		if (!kept)
			return set_error(document->error, "out of memory");
		*kept = (float)json_number_value(sample);
		sum += json_number_value(sample);
	}
	if (isnan(f->mean) && f->samples.count)
		f->mean = sum / (double)f->samples.count;
	return true;
}

static bool read_figures(const struct document *document, struct saved_figures *f,
			 const json_t *benchmark, json_t *stats, const json_t *samples)
{
	const double count =
		fmax(number_of(benchmark, "samples"), (double)json_array_size(samples));
	double max = 0;

	if (json_unpack(stats, "{sF sF sF sF sF s?F s?F}", "median", &f->median, "low", &f->low,
			"high", &f->high, "min", &f->min, "p90", &f->p90, "max", &max, "mean",
			&f->mean))
		return set_error(document->error, "'%.100s' lacks a figure under \"%s\"",
				 text_of(benchmark, "name"), f->unit);
	if (!read_samples(document, f, samples))
		return false;
	/*
	 * Estimate the standard error of the mean. Outliers are what moves the mean away from the
	 * median. Assume the case with the largest variance, in which every outlier is as costly as
	 * the worst sample.
	 */
	f->mean_error = sqrt(fabs((f->mean - f->median) * (max - f->min)) / fmax(count, 1));
	if (is_set(benchmark, "spoiled"))
		f->fault = "hardly a sample was clean";
	return true;
}

static bool read_time(const struct document *document, struct saved_run *run,
		      const json_t *benchmark, const char *unit, const char *samples_key)
{
	struct saved_figures *f = document_figures(document, run, unit);

	if (!f)
		return false;
	f->timed = !strcmp(unit, "ns") || is_set(benchmark, "estimated");
	if (is_set(benchmark, "below_noise"))
		f->fault = "it is too short for its source";
	return read_figures(document, f, benchmark, json_object_get(benchmark, unit),
			    json_object_get(benchmark, samples_key));
}

static bool read_event(const struct document *document, struct saved_run *run,
		       const json_t *benchmark, const json_t *event)
{
	json_t *count = json_object_get(event, "count");
	struct saved_figures *f;

	if (!count || !text_of(event, "name"))
		return true;
	f = document_figures(document, run, text_of(event, "name"));
	if (!f || !read_figures(document, f, benchmark, count, NULL))
		return false;
	f->is_count = true;
	f->timed = is_set(event, "scaled") || is_set(event, "slow_reads");
	f->user_only = is_set(event, "user_only");
	if (is_set(event, "unverified") && !(number_of(count, "max") > 0))
		f->fault = "the event counted nothing, and the core may lack it";
	return true;
}

static bool read_run(const struct document *document, struct saved_run *run,
		     const json_t *benchmark)
{
	const json_t *machine = json_object_get(document->root, "machine"), *event;
	size_t i;

	for (i = 0; i < TRAITS; i++) {
		const char *own = text_of(benchmark, trait_names[i]);

		own = own ?: text_of(machine, trait_names[i]);
		snprintf(run->traits[i], sizeof(run->traits[i]), "%s", own ?: "");
	}
	if (text_of(benchmark, "error")) {
		snprintf(run->error, sizeof(run->error), "no result: %s",
			 text_of(benchmark, "error"));
		return true;
	}
	run->rate_changed = is_set(benchmark, "rate_changed");
	run->empty = is_set(benchmark, "empty");
	run->hz = number_of(benchmark, "hz");
	if (!read_time(document, run, benchmark, "cycles", "sample_cycles") ||
	    !read_time(document, run, benchmark, "ns", "sample_ns"))
		return false;
	json_array_foreach(json_object_get(benchmark, "events"), i, event) {
		if (!read_event(document, run, benchmark, event))
			return false;
	}
	return true;
}

bool read_own_document(const struct document *document)
{
	const double format = number_of(document->root, "format");
	const char *process = text_of(document->root, "process") ?: "";
	const json_t *benchmark;
	size_t i;

	if (format < 1 || format > NEWEST_FORMAT)
		return set_error(document->error, "it has format %g, and this pmcyc reads 1 to %d",
				 format, NEWEST_FORMAT);
	/* Format 1 does not name the process, so each of its documents counts as a separate run. */
	if (!*process || !json_object_get(document->processes, process))
		json_object_set_new(document->processes, process, json_object());
	json_array_foreach(json_object_get(document->root, "benchmarks"), i, benchmark) {
		struct saved_benchmark *saved;
		struct saved_run *run;

		if (!text_of(benchmark, "name"))
			return set_error(document->error, "benchmark %zu has no name", i + 1);
		saved = document_benchmark(document, text_of(benchmark, "name"),
					   text_of(document->root, "program"),
					   json_object_get(document->processes, process));
		run = saved ? document_run(document, saved) : NULL;
		if (!run || !read_run(document, run, benchmark))
			return false;
	}
	return true;
}
