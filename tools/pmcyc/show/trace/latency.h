/* SPDX-License-Identifier: MIT */
/* The output of pmcyc latency. */
#ifndef SHOW_TRACE_LATENCY_H
#define SHOW_TRACE_LATENCY_H

#include <stdio.h>

#include "trace/report/profile.h"

struct latency_row {
	const char *name;
	const struct figures *total;
	struct spread interval;
};

struct latency_view {
	ARRAY(struct latency_row) rows;
	double time; /* the wall-clock time of this reading, in seconds */
	double seconds; /* from the start to this reading */
	double interval; /* seconds from the previous reading to this one */
	uint64_t lost; /* the marks that were lost since the start */
	bool is_last;
	const char *writer; /* the value of the Prometheus label "writer", or null */
};

/* For each of these functions, "view" points to a struct latency_view. */
void latency_table(FILE *out, const void *view);
void latency_json(FILE *out, const void *view);
void latency_prometheus(FILE *out, const void *view);

#endif
