/* SPDX-License-Identifier: MIT */
/* What a set of open events holds. */
#ifndef PMCYC_IMPL_EVENTS_STATE_H
#define PMCYC_IMPL_EVENTS_STATE_H

#include "../types/pmu.h"
#include "descriptors.h"

struct pmcyc_perf_page_;

struct pmcyc_event_reading_ {
	struct pmcyc_event_totals totals[PMCYC_MAX_PMUS];
	uint64_t version; /* from pmcyc_page_version_(), if the reading came from a page */
	uint64_t age; /* nanoseconds since the kernel wrote that page */
	int32_t live; /* the only entry whose "enabled" is current, or -1 if all are */
	int32_t slow; /* its system calls took much longer than usual */
	int32_t failed; /* 0, or the error from pmcyc_read_event_fd_() */
};

/* One event, on each PMU that has it. */
struct pmcyc_event_set_ {
	int32_t parts;
	struct pmcyc_fd_ fds[PMCYC_MAX_PMUS];
	const struct pmcyc_perf_page_ *pages[PMCYC_MAX_PMUS]; /* null without user reads */
	struct pmcyc_event_reading_ first, last;
	double overhead;
	uint64_t usual_ticks; /* the usual time of a read by system calls; 0 before the first */
	uint64_t ticks_at_overhead; /* usual_ticks when the overhead was measured, or 0 */
};

#endif
