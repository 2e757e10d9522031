/* SPDX-License-Identifier: MIT */
/* What the readers of bench.h's and Google Benchmark's JSON documents share. */
#ifndef BENCHMARKS_DOCUMENT_H
#define BENCHMARKS_DOCUMENT_H

#include "saved.h"

struct document {
	struct saved_side *side;
	json_t *root;
	const char *file;
	size_t line;
	json_t *processes; /* for each process in this file, how often each name has occurred */
	struct error *error;
};

bool read_own_document(const struct document *document);
bool read_google_document(const struct document *document);

/*
 * Finds or adds the benchmark with this name. "seen" counts how often each name has occurred in the
 * run, so that a repeated name becomes "NAME (2)". On failure, it returns null and sets the error.
 */
struct saved_benchmark *document_benchmark(const struct document *document, const char *name,
					   const char *program, json_t *seen);

/* Each adds an item and returns it. If out of memory, it returns null and sets the error. */
struct saved_run *document_run(const struct document *document, struct saved_benchmark *benchmark);
struct saved_figures *document_figures(const struct document *document, struct saved_run *run,
				       const char *unit);

static inline const char *text_of(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

static inline double number_of(const json_t *object, const char *key)
{
	return json_number_value(json_object_get(object, key));
}

static inline bool is_set(const json_t *object, const char *key)
{
	return json_is_true(json_object_get(object, key));
}

#endif
