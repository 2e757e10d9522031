// SPDX-License-Identifier: MIT
#include "gap_notes.h"

#include "counts.h"
#include "names.h"

/*
 * Appends an EVENT_DELAY for each delay that has changed. These events hold running totals, so a
 * duplicate is harmless if a signal handler interrupts this function and appends the same one.
 */
static enum appended put_delays(struct stream *s, uint64_t *cursor, uint64_t word)
{
	const volatile struct pmcyc_thread_page *page = pmcyc_tap_delays_(&s->tap);
	enum appended result = APPENDED;
	struct event end;
	uint64_t changes;

	if (!page)
		return APPENDED;
	changes = page->delay_changes;
	for (uint32_t i = 0; i < page->delay_count && i < PMCYC_DELAYS && result == APPENDED; i++) {
		const volatile struct pmcyc_delay *delay = &page->delays[i];
		const char *name = (const char *)delay->name;
		struct event event;

		if (delay->changed_at <= s->delays_sent)
			continue;
		event.stamp = delay_stamp(i, delay->cause, delay->ticks);
		event.head = event_head(EVENT_DELAY, *name ? name_number(KIND_REGION, name) : 0);
		result = stream_append(s, cursor, event);
	}
	if (result != APPENDED)
		return result;
	s->delays_sent = changes;
	end.head = event_head(EVENT_DELAYS_END, LOW_BITS(page->uncounted_switches, VALUE_BITS));
	end.stamp = page->away_cycles;
	/*
	 * If the thread has been switched out again since the gap ended, the totals may include
	 * later time. EVENT_DELAYS_END is then omitted, which makes the reader ignore these delays.
	 */
	return (page->events ^ word) < PMCYC_ONE_SWITCH ? stream_append(s, cursor, end) : APPENDED;
}

static enum appended put_counts(struct stream *s, uint64_t *cursor, struct counts *counts)
{
	enum appended result = APPENDED;

	for (uint64_t i = 0; counts->has_ended && i < channel->events.count && i < MOST_EVENTS &&
			     result == APPENDED;
	     i += 2) {
		const uint64_t first = LOW_BITS(counts->since_start[i], COUNT_BITS);

		result = stream_append(
			s, cursor,
			(struct event){ event_head(EVENT_COUNTS, i << COUNT_BITS | first),
					counts->since_start[i + 1] });
	}
	counts->has_ended &= result != APPENDED;
	return result;
}

enum appended put_gap_notes(struct stream *s, uint64_t *cursor, bool after_sync, uint64_t word)
{
	struct counts *const counts = s->counts;
	const enum appended result =
		after_sync || has_new_delays(s) ? put_delays(s, cursor, word) : APPENDED;

	return result == APPENDED && counts ? put_counts(s, cursor, counts) : result;
}
