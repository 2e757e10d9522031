/* SPDX-License-Identifier: MIT */
/*
 * The overhead that marks add to a gap, at any speed of the CPU. It is measured from the calls of
 * an empty function that each thread makes at its start.
 */
#ifndef REPORT_OVERHEAD_H
#define REPORT_OVERHEAD_H

#include "speed.h"

/* The possible relative error of a ratio that comes from the recorder's probes. */
#define PROBE_ERROR 0.03

/*
 * The overhead in cycles. It excludes the read of the timer, because that read takes the same time
 * at any speed, and not the same cycles.
 */
struct overhead {
	double counted; /* as measured by the cycle counter */
	double timed; /* as measured by the timer; more, if the counter leaves out a system call */
	double ratio; /* the speed at which both were measured */
};

/* The kinds of mark. All marks of one kind have the same cost. */
enum mark_cost {
	COST_OTHER,
	COST_ENTRY,
	COST_PATCHED_EXIT,
	COST_PATCHED_ENTRY,
	MARK_COSTS
};

static inline enum mark_cost mark_cost_of(uint64_t head)
{
	const uint64_t type = head >> VALUE_BITS;

	if (head & MARK_PATCHED && (type == EVENT_ENTER || type == EVENT_EXIT))
		return type == EVENT_ENTER ? COST_PATCHED_ENTRY : COST_PATCHED_EXIT;
	return type == EVENT_ENTER || type == EVENT_BEGIN || type == EVENT_BEGIN_AT ? COST_ENTRY :
										      COST_OTHER;
}

struct empty_gaps {
	double counted[EMPTY_CALLS], timed[EMPTY_CALLS];
	size_t count;
	bool estimated; /* there was no counter, so the cycles come from the timer too */
};

/* The gaps of the empty calls, indexed by the kinds of mark before and after the gap. */
struct empty_calls {
	struct empty_gaps between[MARK_COSTS][MARK_COSTS];
};

/*
 * Sorts the values, and returns their mean without the outliers, such as the values that an
 * interrupt has inflated. An outlier is further from the middle half than that half is wide.
 *
 * A coarse timer rounds each value up or down to its step, and the mean is right only if it
 * includes both. So a value within "reach" of the middle half is no outlier either.
 */
double usual_value(double *values, size_t count, double reach);

void empty_gaps_add(struct empty_gaps *gaps, const struct speed *speed, struct gap gap,
		    bool counted);
struct overhead empty_gaps_overhead(struct empty_gaps *gaps, const struct speed *speed);
void empty_calls_overheads(struct empty_calls *calls, const struct speed *speed,
			   struct overhead overheads[MARK_COSTS][MARK_COSTS]);

/* Returns the overhead in cycles at the current speed, including the read of the timer. */
double overhead_cycles(const struct overhead *overhead, const struct speed *speed);

/* Returns a gap without the overhead. "counted" means that its cycles are from the counter. */
struct gap less_overhead(const struct overhead *overhead, const struct speed *speed, struct gap gap,
			 bool counted);

#endif
