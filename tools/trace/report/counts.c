// SPDX-License-Identifier: MIT
#include "counts.h"

#include <stdlib.h>

#include "lib/base/array.h"

/* The counts that the empty calls gave for the gaps between two given kinds of mark. */
struct empty_counts {
	double values[MOST_EVENTS][EMPTY_CALLS];
	size_t count;
};

struct counts {
	uint32_t event_count;
	bool is_held;
	enum mark_cost began_with;
	uint32_t received; /* how many of the held gap's counts have been read */
	double values[MOST_EVENTS];
	struct empty_counts (*empty)[MARK_COSTS]; /* null once the empty calls are over */
	bool has_overhead;
	double overheads[MARK_COSTS][MARK_COSTS][MOST_EVENTS];
};

struct counts *counts_new(uint32_t event_count)
{
	struct counts *counts = zeroed(1, sizeof(*counts));

	counts->event_count = event_count;
	counts->empty = zeroed(MARK_COSTS, sizeof(*counts->empty));
	return counts;
}

void counts_free(struct counts *counts)
{
	free(counts->empty);
	free(counts);
}

void counts_hold(struct counts *counts, enum mark_cost began_with)
{
	counts->is_held = true;
	counts->began_with = began_with;
	counts->received = 0;
}

void counts_take(struct counts *counts, const struct event *event)
{
	const uint64_t index = LOW_BITS(event->head, VALUE_BITS) >> COUNT_BITS;

	if (index != counts->received || index >= MOST_EVENTS)
		return;
	counts->values[counts->received++] = (double)LOW_BITS(event->head, COUNT_BITS);
	counts->values[counts->received++] = (double)LOW_BITS(event->stamp, COUNT_BITS);
}

static void learn(struct empty_counts *empty, const struct counts *counts)
{
	if (empty->count == EMPTY_CALLS)
		return;
	for (uint32_t i = 0; i < counts->event_count; i++)
		empty->values[i][empty->count] = counts->values[i];
	empty->count++;
}

void counts_settle(struct counts *counts, struct stack *stack, enum mark_cost ended_with)
{
	const double *overhead = counts->overheads[counts->began_with][ended_with];
	const bool is_whole = counts->received >= counts->event_count;

	if (!counts->is_held)
		return;
	counts->is_held = false;
	if (counts->empty && is_whole)
		learn(&counts->empty[counts->began_with][ended_with], counts);
	if (!is_whole || !counts->has_overhead) {
		stack_add_share(stack, (struct share){ .kind = SHARE_UNCOUNTED });
		return;
	}
	for (uint32_t i = 0; i < counts->event_count; i++)
		stack_add_share(stack,
				(struct share){ SHARE_EVENT + i, 0, counts->values[i] - overhead[i],
						counts->values[i] });
}

/*
 * A mark nearly always runs the same instructions, and now and then takes a longer path. A mean
 * would take a share of that path off every call.
 */
static double median_count(double *values, size_t count)
{
	qsort(values, count, sizeof(*values), ascending);
	return count ? values[count / 2] : 0;
}

void counts_end_calibration(struct counts *counts)
{
	for (int last = 0; counts->empty && last < MARK_COSTS; last++) {
		for (int next = 0; next < MARK_COSTS; next++) {
			/*
			 * No empty call begins a region and then returns from a patched function,
			 * so that case is never measured. Use the nearest case.
			 */
			const bool is_missing = last == COST_ENTRY && next == COST_PATCHED_EXIT;
			struct empty_counts *empty =
				&counts->empty[is_missing ? COST_OTHER : last][next];

			for (uint32_t i = 0; i < counts->event_count; i++)
				counts->overheads[last][next][i] =
					median_count(empty->values[i], empty->count);
			counts->has_overhead |= empty->count > 0;
		}
	}
	free(counts->empty);
	counts->empty = NULL;
}
