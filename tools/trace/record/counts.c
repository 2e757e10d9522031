// SPDX-License-Identifier: MIT
#include "counts.h"

#include "held_pages.h"

_Static_assert(MOST_EVENTS == PMCYC_TAP_EVENTS_, "the trace has room for all of a plan's events");

void counts_for_each_page(const struct counts *counts, void (*act)(uintptr_t page))
{
	for (uint32_t g = 0; g < PMCYC_TAP_GROUPS_; g++) {
		for (uint32_t i = 0; i < MOST_EVENTS && counts->events.pages[g][i]; i++)
			act((uintptr_t)counts->events.pages[g][i]);
	}
}

void counts_open(struct stream *s)
{
	struct counts *counts;

	if (!channel->events.count || !holder_take(HOLDS_EVENTS))
		return;
	counts = s->counts_memory = s->counts_memory ?: map_memory(0, sizeof(*counts));
	if (counts &&
	    !pmcyc_tap_open_all_events_(&counts->events, &channel->events, shared_taps.lowest_fd)) {
		counts_for_each_page(counts, held_page_add);
		counts->is_running = counts->has_ended = counts->awaits_mark = false;
		s->counts = counts;
		return;
	}
	holder_give_back(HOLDS_EVENTS);
}

void counts_close(struct stream *s, bool forked)
{
	struct counts *counts = s->counts;

	if (!counts)
		return;
	s->counts = NULL;
	if (!forked)
		counts_for_each_page(counts, held_page_remove);
	pmcyc_tap_close_events_(&counts->events, forked);
	holder_give_back(HOLDS_EVENTS);
}

/*
 * A signal handler can make marks of its own at any point of the next two functions. It then takes
 * the counts and moves the start on. The interrupted mark leaves its gap uncounted.
 */
static void give_up_if_overtaken(struct counts *counts, uint32_t starts)
{
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	if (counts->starts != starts)
		counts->is_running = counts->has_ended = false;
}

void counts_stop(struct counts *counts)
{
	const uint32_t starts = counts->starts;
	bool was_read;

	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	if (!counts->is_running || counts->awaits_mark)
		return;
	was_read = pmcyc_tap_read_events_(&counts->events, &channel->events, true,
					  counts->since_start);
	counts->is_running = false;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	for (uint32_t i = 0; i < MOST_EVENTS; i++)
		counts->since_start[i] -= counts->start[i];
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	counts->has_ended = was_read;
	give_up_if_overtaken(counts, starts);
}

void counts_start(struct counts *counts)
{
	const uint32_t starts = ++counts->starts;

	counts->is_running = false;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	counts->is_running =
		pmcyc_tap_read_events_(&counts->events, &channel->events, false, counts->start);
	give_up_if_overtaken(counts, starts);
}
