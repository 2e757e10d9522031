/* SPDX-License-Identifier: MIT */
/* What several commands' output has in common. The caller owns each JSON value. */
#ifndef SHOW_COMMON_H
#define SHOW_COMMON_H

#include <jansson.h>

#include "lib/base/warning.h"
#include "lib/machine/choose.h"
#include "lib/machine/machine.h"

/* Prints a document on stdout, indented or on one line, and frees it. */
void print_json(json_t *document, bool one_line);

/* A column of a table, after a blank; a dash for NaN. */
void print_column(FILE *out, int width, int decimals, double value);

/* What comes before a metric's samples, for Prometheus. */
void print_metric_head(FILE *out, const char *name, const char *type, const char *help);

json_t *real_or_null(double value);
json_t *cpus_json(const struct cpuset *cpus);
json_t *named_cpus_json(const struct named_cpus *named);
json_t *skipped_json(const struct cpu_choice *choice);

/* A line for each run of CPUs that were skipped for one reason. It starts with these words. */
void print_skipped(FILE *out, const char *words, const struct cpu_choice *choice);

/* To stderr, unless it is a normal one. */
void print_warning(const struct warning *warning);
void print_warnings(const struct warnings *warnings);

#endif
