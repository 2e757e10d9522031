/* SPDX-License-Identifier: MIT */
/* Follows the speed of one thread's CPU through a trace, with the clocks' own estimator. */
#ifndef REPORT_SPEED_H
#define REPORT_SPEED_H

#include <pmcyc/impl/rate.h>
#include <stdbool.h>

#include "trace/format.h"

/* The time from one event to the next, by both counters. */
struct gap {
	double cycles, ticks;
};

struct speed {
	struct pmcyc_rate_ rate; /* now */
	bool from_marks; /* the counter sees all of a gap's time, so gaps give the ratio */
	double timer_read, noise; /* as in struct trace_timing */

	/* Private. */
	double fastest; /* of all ratios so far */
	struct gap stretch; /* the sum of the latest gaps */
	bool was_slow; /* the stretch before it had a pause, or a lower speed */
};

void speed_init(struct speed *speed, const struct trace_header *header);

/* Takes a ratio that the recorder measured. It ignores 0. */
void speed_set(struct speed *speed, double ratio);

/* Learns from a gap that the counter measured, and in which the thread kept its CPU. */
void speed_add(struct speed *speed, struct gap gap);

/* Estimates the thread's part of the cycles that its CPU counted while others had it too. */
double speed_own_cycles(const struct speed *speed, double ratio_before, struct gap gap,
			double own_ticks);

#endif
