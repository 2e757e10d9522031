/* SPDX-License-Identifier: MIT */
/* The last interval, in each format. What was not counted is never shown as 0. */
#ifndef SHOW_MONITOR_H
#define SHOW_MONITOR_H

#include <stdio.h>

#include "lib/monitor/module_state.h"
#include "lib/monitor/monitor.h"

struct interval {
	const struct monitor *monitor;
	struct module_state module; /* for JSON and Prometheus */
	double time; /* of the reading, on the wall */
	double seconds; /* since the start */
	double planned_seconds; /* the interval that was asked for */
	const char *host; /* for PUTVAL */
};

/* Each takes a struct interval. */
void output_table(FILE *out, const void *interval);
void output_json(FILE *out, const void *interval);
void output_putval(FILE *out, const void *interval);
void output_prometheus(FILE *out, const void *interval);

#endif
