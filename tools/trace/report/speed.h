/* SPDX-License-Identifier: MIT */
/*
 * Tracks the speed of one thread's CPU through a trace, with the same estimator that a struct
 * pmcyc_clock uses. A ratio is a speed in cycles per tick of the timer.
 */
#ifndef REPORT_SPEED_H
#define REPORT_SPEED_H

#include <pmcyc/impl/rate.h>
#include <stdbool.h>

#include "trace/format.h"

/* The interval from one event of a thread to the next, in cycles and in ticks of the timer. */
struct gap {
	double cycles, ticks;
};

struct speed {
	struct pmcyc_rate_ rate; /* the current speed */
	/* The cycle counter runs for the whole of a gap, so the ratio can be computed from gaps. */
	bool from_marks;
	double timer_read, noise, tick_step; /* as in struct trace_timing */

	/* Private. */
	double fastest; /* the highest ratio so far */
	struct gap stretch; /* the sum of the latest gaps */
	bool was_slow; /* the previous stretch had a pause, or a lower speed */
};

void speed_init(struct speed *speed, const struct trace_header *header);

/* Updates the speed from a ratio that the recorder has probed. A ratio of 0 is ignored. */
void speed_set(struct speed *speed, double ratio);

/*
 * Updates the speed from a gap. The gap's cycles must come from the counter, and the thread must
 * have kept its CPU throughout.
 */
void speed_add(struct speed *speed, struct gap gap);

/*
 * During this gap the thread left its CPU, so the counter includes other tasks' cycles. Estimates
 * the thread's own cycles, given that it ran for "own_ticks".
 */
double speed_own_cycles(const struct speed *speed, double ratio_before, struct gap gap,
			double own_ticks);

#endif
