/* SPDX-License-Identifier: MIT */
/* Finding the causes of a gap between two readings of a clock, for poll.h and pmcyc jitter. */
#ifndef PMCYC_IMPL_EXPLAIN_H
#define PMCYC_IMPL_EXPLAIN_H

#include "causes.h"
#include "switches.h"

struct pmcyc_explanation_ {
	struct pmcyc_stretch_ stretch;

	/* For each cause, the page's entry that grew most, or null. It is valid until the next interrupt. */
	const volatile struct pmcyc_delay *largest[PMCYC_CAUSES];
};

/* Adds what the page's totals have grown by to the explanation. */
static inline void pmcyc_read_delays_(const volatile struct pmcyc_thread_page *page,
				      struct pmcyc_delays_seen_ *seen,
				      struct pmcyc_explanation_ *found)
{
	uint64_t most[PMCYC_CAUSES] = { 0 };

	if (seen->changes == page->delay_changes)
		return;
	seen->changes = page->delay_changes;
	for (uint32_t i = 0; i < page->delay_count && i < PMCYC_DELAYS; i++) {
		const volatile struct pmcyc_delay *entry = &page->delays[i];
		const uint32_t cause = entry->cause % PMCYC_CAUSES;
		const uint64_t ticks =
			pmcyc_delay_growth_(&seen->entries[i], entry->serial, entry->ticks);

		found->stretch.parts[cause] += (double)ticks;
		if (ticks > most[cause]) {
			most[cause] = ticks;
			found->largest[cause] = entry;
		}
	}
}

/*
 * Explains the gap that the reading "last" has just ended. The clock must have caught up since.
 * "epoch" is the one in which "first" was read, and "ticks" is the gap's length. Call this after
 * every gap that had an interrupt or a switch, or that gap's delays are charged to the next.
 */
static inline void pmcyc_explain_(struct pmcyc_clock *c, struct pmcyc_delays_seen_ *seen,
				  uint64_t epoch, uint64_t first_cycles, uint64_t last_cycles,
				  double ticks, struct pmcyc_explanation_ *found)
{
	const volatile struct pmcyc_thread_page *page = c->source.thread_page;
	const int is_same_page = !((epoch ^ c->switches.epoch) >> PMCYC_GENERATION_SHIFT_);
	const int has_cycles = c->source.counts & PMCYC_COUNTS_KERNEL && !c->source.by_call &&
			       !((first_cycles | last_cycles) & PMCYC_NO_CYCLES_);
	struct pmcyc_stretch_ *stretch = &found->stretch;
	double cycles = epoch == c->switches.epoch ? (double)(last_cycles - first_cycles) : -1;

	__builtin_memset(found, 0, sizeof(*found));
	if (!is_same_page)
		__builtin_memset(seen, 0, sizeof(*seen));
	if (page && page->delay_count) {
		const int has_whole_start = is_same_page && !seen->was_late;

		pmcyc_read_delays_(page, seen, found);
		cycles = pmcyc_cycles_on_cpu_(seen, last_cycles - first_cycles, page->away_cycles,
					      page->uncounted_switches);
		/* After one more switch, the totals hold time from beyond the gap. */
		seen->was_late = (page->events ^ c->reader.expected) >= PMCYC_ONE_SWITCH;
		stretch->is_tracked = has_whole_start && !seen->was_late;
		if (!stretch->is_tracked) {
			__builtin_memset(found, 0, sizeof(*found));
			cycles = -1;
		}
	}
	stretch->ticks = ticks;
	stretch->cycles = has_cycles ? cycles : -1;
	stretch->rate = c->speed.rate;
	stretch->noise = (c->speed.slack + c->speed.empty_cycles) / c->speed.rate.ratio;
	pmcyc_divide_stretch_(stretch);
}

/* Copies the name of the interrupt or the task that was the largest of a cause. It may be empty. */
static inline void pmcyc_name_of_part_(const struct pmcyc_explanation_ *found,
				       enum pmcyc_cause cause, char *name, size_t size)
{
	size_t length = 0;

	for (; found->largest[cause] && length + 1 < size && found->largest[cause]->name[length];
	     length++)
		name[length] = found->largest[cause]->name[length];
	name[length] = '\0';
}

#endif
