// SPDX-License-Identifier: MIT
#include "overhead.h"

#include <math.h>
#include <stdlib.h>

#include "lib/base/array.h"

void empty_gaps_add(struct empty_gaps *gaps, const struct speed *speed, struct gap gap,
		    bool counted)
{
	if (gaps->count == EMPTY_CALLS)
		return;
	gaps->estimated |= !counted;
	gaps->counted[gaps->count] = gap.cycles - speed->timer_read * speed->rate.ratio;
	gaps->timed[gaps->count++] = (gap.ticks - speed->timer_read) * speed->rate.ratio;
}

double usual_value(double *values, size_t count, double reach)
{
	size_t from = count / 4, to = count - from;
	double sum = 0;

	if (!count)
		return 0;
	qsort(values, count, sizeof(*values), ascending);
	reach = fmax(reach, values[to - 1] - values[from]);
	while (from && values[count / 4] - values[from - 1] < reach)
		from--;
	while (to < count && values[to] - values[count - count / 4 - 1] < reach)
		to++;
	for (size_t i = from; i < to; i++)
		sum += values[i] / (double)(to - from);
	return sum;
}

struct overhead empty_gaps_overhead(struct empty_gaps *gaps, const struct speed *speed)
{
	const double reach = 1.5 * speed->tick_step * speed->rate.ratio;
	const double counted = usual_value(gaps->counted, gaps->count, gaps->estimated ? reach : 0);
	const double timed = usual_value(gaps->timed, gaps->count, reach);

	return (struct overhead){ counted, speed->from_marks ? counted : timed, speed->rate.ratio };
}

void empty_calls_overheads(struct empty_calls *calls, const struct speed *speed,
			   struct overhead overheads[MARK_COSTS][MARK_COSTS])
{
	for (int last = 0; last < MARK_COSTS; last++) {
		for (int next = 0; next < MARK_COSTS; next++)
			overheads[last][next] =
				empty_gaps_overhead(&calls->between[last][next], speed);
	}
	/*
	 * No empty call begins a region and then returns from a patched function, so that case is
	 * never measured. Use the nearest case.
	 */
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
	/*
	 * A system call that the counter leaves out may read the timer too. That part of the
	 * overhead does not scale with the speed, so it adds to the possible error.
	 */
	const double unscaled = speed->timer_read * fabs(overhead->ratio / speed->rate.ratio - 1);
	const double noise =
		speed->noise + (speed->from_marks ? 0 : PROBE_ERROR * marks_ticks + unscaled);

	/*
	 * If the cycles and the ticks agree, take the time from the cycles, which are more precise.
	 */
	if (counted && fabs(cycles / speed->rate.ratio - ticks) <= noise)
		return (struct gap){ cycles, cycles / speed->rate.ratio };
	return (struct gap){ cycles, ticks };
}
