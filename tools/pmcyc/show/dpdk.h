/* SPDX-License-Identifier: MIT */
/* The output of pmcyc dpdk. */
#ifndef SHOW_DPDK_H
#define SHOW_DPDK_H

#include "lib/dpdk/reader.h"

struct dpdk_view {
	const struct dpdk_reader *reader;
	enum period period;
	double time, seconds,
		interval; /* of the reading: on the wall, since the start, and since the last */
	uint64_t now_ns; /* the same moment, by pmcyc_now_ns() */
};

/* Each takes a struct dpdk_view. */
void dpdk_table(FILE *out, const void *view);
void dpdk_json(FILE *out, const void *view);
void dpdk_prometheus(FILE *out, const void *view);

#endif
