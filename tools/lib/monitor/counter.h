/* SPDX-License-Identifier: MIT */
/* One event on one CPU, from reading to reading. Pure arithmetic. */
#ifndef MONITOR_COUNTER_H
#define MONITOR_COUNTER_H

#include <pmcyc/pmu.h>

struct counter {
	int fd; /* or -1 */
	struct pmcyc_event_totals last;
	uint64_t owed_ns; /* enabled time that no count has covered yet */
};

struct advance {
	double count; /* for this interval, scaled; 0 if it never ran */
	double total; /* the same, and for the intervals before in which it never ran */
	uint64_t enabled_ns, running_ns;
};

/* Each interval's increase is scaled by itself: scaling the total could make that fall. */
struct advance counter_advance(struct counter *counter, struct pmcyc_event_totals now);

#endif
