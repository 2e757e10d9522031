/* SPDX-License-Identifier: MIT */
/* Saved results, of bench.h or of Google Benchmark, gathered by benchmark. */
#ifndef BENCHMARKS_SAVED_H
#define BENCHMARKS_SAVED_H

#include <jansson.h>

#include "lib/base/array.h"
#include "lib/base/error.h"

/* The conditions that should be the same for all runs in a comparison. */
enum trait {
	TRAIT_SOURCE,
	TRAIT_CORE,
	TRAIT_GOVERNOR,
	TRAIT_KERNEL,
	TRAIT_COMPILER,
	TRAITS
};

/* The JSON key of each trait. */
extern const char *const trait_names[TRAITS];

/* One run's figures in one unit: "cycles", "ns", or the name of an event or a counter. */
struct saved_figures {
	char unit[64];
	const char *fault; /* why these figures cannot be used, or null */
	bool is_count; /* the figures count an event, so 0 is a valid value */
	bool timed; /* the figures are a time or are scaled by one, so are noisier than counts */
	bool user_only;
	double median, low, high, min, p90;
	double mean, mean_error; /* the mean is NaN if it was not saved */
	/*
	 * The standard deviation of the run's repetitions, as a fraction of its value. It is set
	 * for runs that were saved only as aggregates.
	 */
	double deviation;
	ARRAY(float) samples; /* only for cycles and ns, and only in bench.h's format 2 */
};

/* One benchmark in one run of its program, or in one of Google Benchmark's repetitions. */
struct saved_run {
	char place[120]; /* the file and line of its document */
	size_t process; /* the same number for repetitions that one process made */
	size_t aggregated; /* the number of repetitions, if only their aggregates were saved */
	char error[120]; /* why the run has no figures, or empty */
	bool skipped, rate_changed, empty;
	char traits[TRAITS][100]; /* empty if unknown */
	double hz; /* 0 if unknown */
	ARRAY(struct saved_figures) in;
};

struct saved_benchmark {
	char *name; /* if a name occurs twice in a run, the second has " (2)" appended */
	char *program; /* the program's path, or empty if it was not saved */
	/* The index of the next benchmark with this name, in another program; or 0. */
	size_t namesake;
	ARRAY(struct saved_run) runs;
};

/* The results of one side. Zero it first, and call saved_free() even after a failure. */
struct saved_side {
	ARRAY(struct saved_benchmark) benchmarks;
	json_t *places; /* maps each name to the index of the first benchmark with that name */
	size_t documents;
};

/* Adds the results in a file, or in each file of a folder. "-" means standard input. */
bool saved_read(struct saved_side *side, const char *path, struct error *error);

/*
 * Adds each JSON document of results that the text contains. The text must be followed by a null
 * byte, and may be modified. Anything between the documents is skipped, but it is an error if that
 * contains results that cannot be read.
 */
bool saved_parse(struct saved_side *side, const char *file, char *text, size_t size,
		 struct error *error);

/*
 * saved_find() returns the first benchmark with a name. saved_namesake() returns the next one with
 * the same name, which is from another program. Both return null if there is none.
 */
const struct saved_benchmark *saved_find(const struct saved_side *side, const char *name);
const struct saved_benchmark *saved_namesake(const struct saved_side *side,
					     const struct saved_benchmark *benchmark);

/* Null if the run has no figures in that unit. */
const struct saved_figures *saved_figures(const struct saved_run *run, const char *unit);

/* Why a run cannot be used, or null. */
const char *run_fault(const struct saved_run *run, const char *unit);

void saved_free(struct saved_side *side);

#endif
