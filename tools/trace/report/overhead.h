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

/* Marks that cost alike. */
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
	double counted[EMPTY_GAPS], timed[EMPTY_GAPS];
	size_t count;
};

/* By the marks before and after a gap. */
struct empty_calls {
	struct empty_gaps between[MARK_COSTS][MARK_COSTS];
};

void empty_gaps_add(struct empty_gaps *gaps, const struct speed *speed, struct gap gap);
struct overhead empty_gaps_overhead(struct empty_gaps *gaps, const struct speed *speed);
void empty_calls_overheads(struct empty_calls *calls, const struct speed *speed,
			   struct overhead overheads[MARK_COSTS][MARK_COSTS]);

/* At the present speed. */
double overhead_cycles(const struct overhead *overhead, const struct speed *speed);

/* The program's part of a gap. "counted" says that its cycles are from the counter. */
struct gap less_overhead(const struct overhead *overhead, const struct speed *speed, struct gap gap,
			 bool counted);

#endif
