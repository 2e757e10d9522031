/* SPDX-License-Identifier: MIT */
/*
 * Here a gap is the interval between two marks of a stream. The events that follow the end of a gap
 * describe it: the thread's delays, as the kernel module has measured them, and the thread's counts
 * for --events.
 */
#ifndef RECORDER_GAP_NOTES_H
#define RECORDER_GAP_NOTES_H

#include "stream.h"

static inline bool has_new_delays(const struct stream *s)
{
	const volatile struct pmcyc_thread_page *page = pmcyc_tap_delays_(&s->tap);

	return page && page->delay_changes != s->delays_sent;
}

/*
 * Call it after appending the sync or the EVENT_SKIP that ends a gap. "word" is the value that the
 * "events" field of the thread's page had when the counters were read for that event.
 */
enum appended put_gap_notes(struct stream *s, uint64_t *cursor, bool after_sync, uint64_t word);

#endif
