/* SPDX-License-Identifier: MIT */
/* A library that uses pmcyc. It is built in many ways, and libraries.c loads them side by side. */
#ifndef LIBRARY_H
#define LIBRARY_H

#include <pmcyc.h>
#include <pmcyc/events.h>

struct library {
	int (*open)(struct pmcyc_clock *c);
	int (*open_events)(struct pmcyc_events *e);
	struct pmcyc_span (*time_100_nops)(struct pmcyc_clock *c);
	struct pmcyc_count (*count_100_nops)(struct pmcyc_clock *c);
	void (*count_events_of_100_nops)(struct pmcyc_events *e);
	struct pmcyc_span (*time_1000_nops)(struct pmcyc_clock *c);
};

#endif
