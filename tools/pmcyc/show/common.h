/* SPDX-License-Identifier: MIT */
/* What several commands' output has in common. The caller owns each JSON value. */
#ifndef SHOW_COMMON_H
#define SHOW_COMMON_H

#include <jansson.h>

#include "lib/base/warning.h"
#include "lib/machine/choose.h"
#include "lib/machine/machine.h"
#include "table.h"
#include "times.h"

/* Prints a document on stdout, indented or on one line, and frees it. */
void print_json(json_t *document, bool one_line);

/* Adds a cell with so many decimals, or a dash for NaN. */
void add_decimal(struct table *table, int decimals, double value);

/* A count as scaled_text() gives it; with --wide, it has all its digits. */
struct time_text count_text(double count);

json_t *real_or_null(double value);
json_t *cpus_json(const struct cpuset *cpus);
json_t *named_cpus_json(const struct named_cpus *named);
json_t *skipped_json(const struct cpu_choice *choice);

/*
 * Prints a line for each range of CPUs that were skipped for the same reason. Each line starts with
 * "words".
 */
void print_skipped(FILE *out, const char *words, const struct cpu_choice *choice);

/*
 * Prints a warning on stderr, unless it describes a normal state. Consecutive warnings that have
 * the same fix print that fix once.
 */
void print_warning(const struct warning *warning);
void print_warnings(const struct warnings *warnings);

#endif
