/* SPDX-License-Identifier: MIT */
/* The result of pmcyc jitter. */
#ifndef SHOW_JITTER_H
#define SHOW_JITTER_H

#include <jansson.h>
#include <stdio.h>

#include "lib/jitter/jitter.h"

void print_jitter(FILE *out, const struct jitter *jitter);

/* Returns the JSON array "cpus", which the caller owns. */
json_t *jitter_json(const struct jitter *jitter);

/* Draws the stalls as SVG. "jitter" points to a struct jitter. */
void plot_jitter(FILE *out, const void *jitter);

#endif
