// SPDX-License-Identifier: MIT
#include "overhead.h"

#include <math.h>
#include <stdlib.h>

#include "lib/base/array.h"

/* How far the ratio may be off, as a share, where it comes from the recorder's probes. */
#define PROBE_ERROR 0.03

void empty_gaps_add(struct empty_gaps *gaps, const struct speed *speed, struct gap gap)
{
	if (gaps->count == EMPTY_GAPS)
		return;
	gaps->counted[gaps->count] = gap.cycles - speed->timer_read * speed->rate.ratio;
	gaps->timed[gaps->count++] = (gap.ticks - speed->timer_read) * speed->rate.ratio;
}

/* The mean of the middle half: interrupts stay out of it, and a coarse timer does not round it. */
static double usual_value(double *values, size_t count)
{
	const size_t from = count / 4, to = count - from;
	double sum = 0;

	qsort(values, count, sizeof(*values), ascending);
	for (size_t i = from; i < to; i++)
		sum += values[i] / (double)(to - from);
	return sum;
}

struct overhead empty_gaps_overhead(struct empty_gaps *gaps, const struct speed *speed)
{
	const double counted = usual_value(gaps->counted, gaps->count);
	const double timed = usual_value(gaps->timed, gaps->count);

	return (struct overhead){ counted, speed->from_marks ? counted : timed };
}

void empty_calls_overheads(struct empty_calls *calls, const struct speed *speed,
			   struct overhead overheads[MARK_COSTS][MARK_COSTS])
{
	for (int last = 0; last < MARK_COSTS; last++) {
		for (int next = 0; next < MARK_COSTS; next++)
			overheads[last][next] =
				empty_gaps_overhead(&calls->between[last][next], speed);
	}
	/* No empty call begins a region and returns. */
	overheads[COST_ENTRY][COST_PATCHED_EXIT] = overheads[COST_OTHER][COST_PATCHED_EXIT];
}

double overhead_cycles(const struct overhead *overhead, const struct speed *speed)
{
	return overhead->counted + speed->timer_read * speed->rate.ratio;
}

struct gap less_overhead(const struct overhead *overhead, const struct speed *speed, struct gap gap,
			 bool counted)
{
	const double cycles = gap.cycles - overhead_cycles(overhead, speed);
	const double marks_ticks = overhead->timed / speed->rate.ratio;
	const double ticks = gap.ticks - speed->timer_read - marks_ticks;
	const double noise = speed->noise + (speed->from_marks ? 0 : PROBE_ERROR * marks_ticks);

	/* While the two agree, the counter is the finer clock. */
	if (counted && fabs(cycles / speed->rate.ratio - ticks) <= noise)
		return (struct gap){ cycles, cycles / speed->rate.ratio };
	return (struct gap){ cycles, ticks };
}
