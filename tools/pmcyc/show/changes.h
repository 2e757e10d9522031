/* SPDX-License-Identifier: MIT */
/* The output of pmcyc compare. "limit" is that of --fail-above, or infinite. */
#ifndef SHOW_CHANGES_H
#define SHOW_CHANGES_H

#include <stdio.h>

#include "lib/benchmarks/changes.h"

const char *verdict_text(enum verdict verdict);

/* The digits after the point that a benchmark's cycles or ns deserve. */
int decimals_for(double value);

void changes_print(const struct changes *changes, double limit);
void changes_print_markdown(const struct changes *changes, double limit);
json_t *changes_json(const struct changes *changes, double limit);

/* Both sides' samples as SVG, for replace_file(). */
void changes_plot(FILE *out, const void *changes);

#endif
