/* SPDX-License-Identifier: MIT */
/* Making a mark: reading the counters, and appending an event to the thread's stream. */
#ifndef RECORDER_MARKS_H
#define RECORDER_MARKS_H

#include "stream.h"

/* The caller must have run a barrier, and checked that the recorder has started. */
void mark_after_barrier(uint64_t head, uintptr_t stack) HIDDEN;

/*
 * Makes a mark. "stack" is the program's stack pointer, or 0 if that is not known.
 *
 * The barrier comes first, as it does at the end of a span. Any instruction before the barrier
 * would run in parallel with the program's unfinished work. It would add no time, but would still
 * be subtracted as overhead.
 */
static inline __attribute__((always_inline)) void mark(uint64_t head, uintptr_t stack)
{
	pmcyc_tap_barrier_();
	if (__builtin_expect(process != NULL, 1))
		mark_after_barrier(head, stack);
}

/*
 * Makes the mark that begins a call or a region. The second barrier keeps the program's work from
 * starting before the counters have been read.
 */
static inline __attribute__((always_inline)) void mark_beginning(uint64_t head, uintptr_t stack)
{
	mark(head, stack);
	pmcyc_tap_barrier_();
}

/*
 * Makes a mark only if the thread already has a stream. Use it for a mark that matters only while
 * calls are open.
 */
static inline __attribute__((always_inline)) void mark_if_open(uint64_t head, uintptr_t stack)
{
	if (stream_is_open(&self))
		mark(head, stack);
}

/*
 * The time between own_work_begins() and own_work_ends() is the recorder's own, and is charged to
 * no call.
 */
static inline void own_work_begins(void)
{
	mark_if_open(event_head(EVENT_SKIP, 0), 0);
}

static inline void own_work_ends(void)
{
	mark_if_open(event_head(EVENT_READY, 0), 0);
}

/* Call it once, before anything is patched. */
void marks_init(void);

/* Opens the calling thread's stream now, if it has none yet. */
void marks_start_thread(void);

/* Records an ITT frame or an overlapped task: a span that belongs to no call stack. */
void mark_frame(uint64_t name, uint64_t begin_ticks, uint64_t end_ticks);

/* Pauses or resumes the marks of all threads. */
void marks_pause(bool pause);

/* empty.c: records calls of an empty function, from which the reader computes the overhead. */
void record_empty_calls(void);

#endif
