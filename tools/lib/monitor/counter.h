/* SPDX-License-Identifier: MIT */
/* Tracks one event on one CPU from each reading to the next. It is pure arithmetic. */
#ifndef MONITOR_COUNTER_H
#define MONITOR_COUNTER_H

#include <pmcyc/pmu.h>

struct counter {
	int fd; /* or -1 */
	struct pmcyc_event_totals last;
	uint64_t owed_ns; /* time in which the event was enabled but never ran, not yet estimated */
};

struct advance {
	double count; /* this interval's count, scaled for multiplexing; 0 if the event never ran */
	double total; /* "count", plus an estimate for earlier intervals in which it never ran */
	uint64_t enabled_ns, running_ns;
};

/*
 * Takes a new reading. Each interval's increase is scaled for multiplexing separately, because a
 * running total that was scaled as a whole could decrease.
 */
struct advance counter_advance(struct counter *counter, struct pmcyc_event_totals now);

#endif
