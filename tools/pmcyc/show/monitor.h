/* SPDX-License-Identifier: MIT */
/* Prints the monitor's latest interval in each format. What was not counted is never shown as 0. */
#ifndef SHOW_MONITOR_H
#define SHOW_MONITOR_H

#include <stdio.h>

#include "lib/monitor/module_state.h"
#include "lib/monitor/monitor.h"

struct interval {
	const struct monitor *monitor;
	struct module_state module; /* for JSON and Prometheus */
	double time; /* the wall-clock time of this reading, in seconds */
	double seconds; /* from the start to this reading */
	double planned_seconds; /* the interval that was asked for */
	const char *host; /* for PUTVAL */
	const char *writer; /* the value of the Prometheus label "writer", or null */
};

/* For each of these functions, "interval" points to a struct interval. */
void output_table(FILE *out, const void *interval);
void output_json(FILE *out, const void *interval);
void output_putval(FILE *out, const void *interval);
void output_prometheus(FILE *out, const void *interval);

#endif
