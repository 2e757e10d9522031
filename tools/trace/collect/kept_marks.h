/* SPDX-License-Identifier: MIT */
/*
 * Part of the filter. It gathers each thread's kept marks into chunks, and writes each chunk
 * together with the notes that it needs.
 */
#ifndef COLLECT_KEPT_MARKS_H
#define COLLECT_KEPT_MARKS_H

#include "filter.h"
#include "ledger.h"
#include "trace/report/stack.h"

struct kept_thread {
	uint64_t stream, image;
	struct stream *replayed; /* null once the thread has ended */
	ARRAY(struct kept_mark) marks; /* the marks for the thread's next chunk */
	ARRAY(struct kept_mark) open; /* the entry marks of the kept calls that are still open */
	struct elapsed last; /* the thread's totals at its last kept mark */
	uint64_t last_ticks;
	/* The filter has already written or left out this many of the outermost open calls. */
	size_t decided;
	uint32_t sequence;
	uint64_t calls; /* the number of calls that begin in "marks" */
};

struct keeper {
	struct sink *sink;
	struct ledger ledger;
	/*
	 * Set with --last. Any chunk may then become the oldest in the trace, so each chunk begins
	 * by repeating the entries of the open calls.
	 */
	bool restates;
	ARRAY(struct kept_thread *) threads;
	size_t waiting; /* the number of marks, over all threads, that are not written yet */
};

/* Returns the name note or module note that a mark needs, or null. It marks the note as used. */
struct entry *note_of_mark(const struct keeper *keeper, const struct kept_thread *thread,
			   uint64_t head, uint64_t ticks);

void keeper_add(struct keeper *keeper, struct kept_thread *thread, struct kept_mark mark);

/* Writes every thread's waiting marks. The thread with the newest mark is written last. */
void keeper_flush(struct keeper *keeper);

/* Frees the threads that have ended. Their marks must have been written. */
void keeper_free_ended(struct keeper *keeper);

/* The function's address in an EVENT_ENTER or an EVENT_BEGIN_AT. */
static inline uint64_t address_in(uint64_t head)
{
	return LOW_BITS(head, VALUE_BITS) & ~(MARK_PATCHED | MARK_TAIL_CALL);
}

#endif
