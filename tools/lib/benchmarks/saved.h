/* SPDX-License-Identifier: MIT */
/* The results that bench.h saved, in format 1 or 2, gathered by benchmark. */
#ifndef BENCHMARKS_SAVED_H
#define BENCHMARKS_SAVED_H

#include <jansson.h>

#include "lib/base/array.h"
#include "lib/base/error.h"

enum unit {
	UNIT_CYCLES,
	UNIT_NS,
	UNITS
};

/* What two sides should have in common. */
enum trait {
	TRAIT_SOURCE,
	TRAIT_CORE,
	TRAIT_GOVERNOR,
	TRAIT_KERNEL,
	TRAIT_COMPILER,
	TRAITS
};

/* Their keys in JSON. Each list ends with a null. */
extern const char *const unit_names[UNITS + 1], *const trait_names[TRAITS + 1];

struct saved_figures {
	double median, low, high, min, p90;
	ARRAY(float) samples; /* none in format 1 */
};

/* One benchmark in one run of its program. */
struct saved_run {
	char error[120]; /* why it has no figures, or empty */
	bool spoiled, below_noise, estimated, rate_changed, empty;
	char traits[TRAITS][100]; /* empty if unknown */
	double hz; /* 0 if unknown */
	struct saved_figures in[UNITS];
};

struct saved_benchmark {
	char *name; /* the second of one name in a run has " (2)" after it */
	ARRAY(struct saved_run) runs;
};

/* Zero it first, and free it whatever happens. */
struct saved_side {
	ARRAY(struct saved_benchmark) benchmarks;
	json_t *places; /* by name, the index of each */
};

/* Adds a file, "-" for standard input, or each file of a folder. */
bool saved_read(struct saved_side *side, const char *path, struct error *error);

/* Adds each document of results in the text, which has a null byte after it. Other text is passed over. */
bool saved_parse(struct saved_side *side, const char *text, size_t size, struct error *error);

/* Null if it has none of that name. */
const struct saved_benchmark *saved_find(const struct saved_side *side, const char *name);

void saved_free(struct saved_side *side);

#endif
