/* SPDX-License-Identifier: MIT */
/* The output of pmcyc dpdk. */
#ifndef SHOW_DPDK_H
#define SHOW_DPDK_H

#include "lib/dpdk/reader.h"

struct dpdk_view {
	const struct dpdk_reader *reader;
	enum period period;
	double time; /* the wall-clock time of this reading, in seconds */
	double seconds; /* from the start to this reading */
	double interval; /* seconds from the previous reading to this one */
	uint64_t now_ns; /* the time of this reading, by pmcyc_now_ns() */
	const char *writer; /* the value of the Prometheus label "writer", or null */
};

/* For each of these functions, "view" points to a struct dpdk_view. */
void dpdk_table(FILE *out, const void *view);
void dpdk_json(FILE *out, const void *view);
void dpdk_prometheus(FILE *out, const void *view);

#endif
