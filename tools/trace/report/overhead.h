/* SPDX-License-Identifier: MIT */
/* What a mark adds to a gap, at any speed: from the empty calls that each thread starts with. */
#ifndef REPORT_OVERHEAD_H
#define REPORT_OVERHEAD_H

#include "speed.h"

#define EMPTY_GAPS 24

/* In cycles, and without the read of the timer, which takes the same time at any speed. */
struct overhead {
	double counted; /* what the counter sees */
	double timed; /* what the timer sees; more, if the counter leaves out a system call */
};

/* Each has two sets: for gaps that do not follow an entry, and for those that do. */
struct empty_calls {
	double counted[2][EMPTY_GAPS], timed[2][EMPTY_GAPS];
	size_t count[2];
};

void empty_calls_add(struct empty_calls *calls, bool entered, const struct speed *speed,
		     struct gap gap);
struct overhead empty_calls_overhead(struct empty_calls *calls, bool entered,
				     const struct speed *speed);

/* At the present speed. */
double overhead_cycles(const struct overhead *overhead, const struct speed *speed);

/* The program's part of a gap. "counted" says that its cycles are from the counter. */
struct gap less_overhead(const struct overhead *overhead, const struct speed *speed, struct gap gap,
			 bool counted);

#endif
