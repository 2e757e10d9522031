/* SPDX-License-Identifier: MIT */
/*
 * A sync is an event that holds the full values of the counters, and says whether the thread has
 * left its CPU.
 */
#ifndef RECORDER_SYNC_H
#define RECORDER_SYNC_H

#include "stream.h"

/* A mark that could not be made at once. */
struct late_mark {
	uint64_t head;
	uintptr_t stack;
	uint64_t cursor; /* the slot for the mark */
	uint64_t cycles, ticks; /* the mark's reading; the cycles are 0 if the read has failed */
	bool urgent; /* write the mark together with the sync, instead of retrying it */
};

/* An event with the mark's reading and stack pointer. */
static inline struct event stamped(uint64_t head, const struct late_mark *late)
{
	return (struct event){ head,
			       LOW_BITS(late->cycles, CYCLE_BITS) |
				       LOW_BITS(late->ticks, TICK_BITS) << CYCLE_BITS |
				       (uint64_t)late->stack >> 4 << (CYCLE_BITS + TICK_BITS) };
}

/*
 * Appends a sync at the mark's cursor, advances that cursor, and enables the quick path again where
 * possible.
 */
enum appended put_sync(struct stream *s, struct late_mark *late);

#endif
