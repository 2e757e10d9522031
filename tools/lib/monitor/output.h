/* SPDX-License-Identifier: MIT */
/* The last interval, in each format. What was not counted is never shown as 0. */
#ifndef MONITOR_OUTPUT_H
#define MONITOR_OUTPUT_H

#include <stdio.h>

#include "monitor.h"

#define COLLECTD_PLUGIN "arm_pmu"

struct interval {
	const struct monitor *monitor;
	double seconds; /* since the start */
	double planned_seconds; /* the interval that was asked for */
	const char *host; /* for PUTVAL */
};

/* Each takes a struct interval. */
void output_table(FILE *out, const void *interval);
void output_json(FILE *out, const void *interval);
void output_putval(FILE *out, const void *interval);
void output_prometheus(FILE *out, const void *interval);

/* A part of a collectd identifier, which has no slash or control character, and is cut to fit. */
void collectd_name(char *name, size_t size, const char *text);

#endif
