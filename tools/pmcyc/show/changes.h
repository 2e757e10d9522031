/* SPDX-License-Identifier: MIT */
/* The output of pmcyc compare. */
#ifndef SHOW_CHANGES_H
#define SHOW_CHANGES_H

#include <stdio.h>

#include "lib/benchmarks/changes.h"

const char *verdict_text(enum verdict verdict);

/* Returns how many decimals to print for a benchmark's cycles or nanoseconds. */
int decimals_for(double value);

void changes_print(const struct changes *changes);
void changes_print_markdown(const struct changes *changes);
json_t *changes_json(const struct changes *changes);

/* Draws the old and the new samples as SVG. This is a callback for replace_file(). */
void changes_plot(FILE *out, const void *changes);

#endif
