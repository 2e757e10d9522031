// SPDX-License-Identifier: MIT
#include "stalls.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

void stalls_init(struct stalls *stalls, uint64_t planned_ns)
{
	memset(stalls, 0, sizeof(*stalls));
	pmcyc_hist_init(&stalls->lengths);
	stalls->planned_ns = planned_ns;
}

static struct culprit_total *find_total(struct stalls *stalls, const struct culprit *culprit)
{
	for (size_t i = 0; i < stalls->culprit_count; i++) {
		const struct culprit *known = &stalls->culprits[i].culprit;

		if (known->cause == culprit->cause && known->irq == culprit->irq &&
		    !strcmp(known->name, culprit->name))
			return &stalls->culprits[i];
	}
	return NULL;
}

static struct culprit_total *total_for(struct stalls *stalls, struct culprit culprit)
{
	struct culprit_total *total = find_total(stalls, &culprit);

	if (!total && stalls->culprit_count >= MOST_NAMED_CULPRITS) {
		culprit = (struct culprit){ culprit.cause, -1, "" };
		total = find_total(stalls, &culprit);
	}
	total = total ?: &stalls->culprits[stalls->culprit_count++];
	total->culprit = culprit;
	return total;
}

void stalls_add(struct stalls *stalls, const struct stall *stall)
{
	const double place = (double)stall->start_ns / (double)stalls->planned_ns * STALL_COLUMNS;
	float *column =
		&stalls->columns[(size_t)MIN(place, STALL_COLUMNS - 1)][stall->culprit.cause];
	struct culprit_total *total = total_for(stalls, stall->culprit);
	size_t rank = stalls->longest_count;

	total->count++;
	total->total_ns += stall->ns;
	total->max_ns = MAX(total->max_ns, stall->ns);
	stalls->total_ns += stall->ns;
	pmcyc_hist_record(&stalls->lengths, stall->ns);
	*column = MAX(*column, (float)stall->ns);

	stalls->longest_count = MIN(rank + 1, LONGEST_STALLS);
	for (; rank && stalls->longest[rank - 1].ns < stall->ns; rank--) {
		if (rank < LONGEST_STALLS)
			stalls->longest[rank] = stalls->longest[rank - 1];
	}
	if (rank < LONGEST_STALLS)
		stalls->longest[rank] = *stall;
}

static int most_time_first(const void *a, const void *b)
{
	const struct culprit_total *x = a, *y = b;

	return (x->total_ns < y->total_ns) - (x->total_ns > y->total_ns);
}

void stalls_sort(struct stalls *stalls)
{
	qsort(stalls->culprits, stalls->culprit_count, sizeof(*stalls->culprits), most_time_first);
}
