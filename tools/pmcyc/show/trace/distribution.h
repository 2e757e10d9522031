/* SPDX-License-Identifier: MIT */
/* The distribution of a function's times, as pmcyc report and pmcyc latency show it. */
#ifndef SHOW_TRACE_DISTRIBUTION_H
#define SHOW_TRACE_DISTRIBUTION_H

#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>

#include "trace/report/spread.h"

#define PERCENTILES 4

extern const struct percentile {
	const char *label, *key;
	double percent;
} percentiles[PERCENTILES];

/* Adds each percentile, and "max_ns", to the JSON object. */
void add_percentiles(json_t *object, const struct spread *times);

/* The bins that print_distribution() draws. */
json_t *histogram_json(const struct spread *times);

/* Prints a line of percentiles, and below it a histogram. */
void print_distribution(FILE *out, const struct spread *times, bool uncertain);

/*
 * Returns the end of the bin that begins at "from". Each power of two is divided into "per_power"
 * bins, which is 1, 2 or 4.
 */
uint64_t bin_end(uint64_t from, unsigned int per_power);
uint64_t first_bin(const struct spread *times, unsigned int per_power);

#endif
