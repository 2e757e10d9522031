// SPDX-License-Identifier: MIT
#include "kept_marks.h"

#include <stdlib.h>
#include <sys/param.h>

/* If more marks than this are waiting, the marks of all threads are written out. */
#define MOST_WAITING 100000

struct entry *note_of_mark(const struct keeper *keeper, const struct kept_thread *thread,
			   uint64_t head, uint64_t ticks)
{
	const uint64_t type = head >> VALUE_BITS;

	if (type == EVENT_BEGIN || type == EVENT_FRAME || type == EVENT_DELAY)
		return ledger_find(&keeper->ledger, CHUNK_NAME, LOW_BITS(head, VALUE_BITS));
	if (type == EVENT_EXIT)
		return NULL;
	return ledger_module(&keeper->ledger, thread->image, address_in(head), ticks);
}

static void write_note(struct keeper *keeper, struct entry *entry, uint64_t segment)
{
	if (entry && entry->written_in < segment &&
	    sink_add(keeper->sink, entry->chunk, entry->note, 0))
		entry->written_in = keeper->sink->segment;
}

/* Writes each note that the thread's marks need, unless the current segment already has it. */
static void write_notes(struct keeper *keeper, const struct kept_thread *thread)
{
	const uint64_t segment = keeper->sink->segment;

	for (struct entry *image = ledger_find(&keeper->ledger, CHUNK_IMAGE, thread->image); image;
	     image = ledger_parent(&keeper->ledger, image))
		write_note(keeper, image, segment);
	write_note(keeper, ledger_find(&keeper->ledger, CHUNK_THREAD, thread->stream), segment);
	array_for_each(mark, thread->marks)
		write_note(keeper, note_of_mark(keeper, thread, mark->head, mark->ticks), segment);
}

static void write_marks(struct keeper *keeper, struct kept_thread *thread)
{
	const struct chunk chunk = { .type = CHUNK_KEPT,
				     .size = (uint32_t)(thread->marks.count *
							sizeof(struct kept_mark)),
				     .owner = thread->stream,
				     .sequence = thread->sequence };
	const uint64_t segment = keeper->sink->segment;

	if (!thread->marks.count)
		return;
	write_notes(keeper, thread);
	if (!sink_add(keeper->sink, chunk, thread->marks.items, thread->calls) &&
	    keeper->sink->error)
		keeper->sink->header.lost += thread->marks.count;
	/*
	 * If a new segment has begun meanwhile, write the notes again. Their copies in the earlier
	 * segment will be overwritten before these marks are.
	 */
	if (keeper->sink->segment != segment)
		write_notes(keeper, thread);
	keeper->waiting -= thread->marks.count;
	free(thread->marks.items);
	memset(&thread->marks, 0, sizeof(thread->marks));
	thread->sequence++;
	thread->calls = 0;
}

void keeper_add(struct keeper *keeper, struct kept_thread *thread, struct kept_mark mark)
{
	const size_t room = sink_chunk_size(keeper->sink) / sizeof(mark);
	const size_t restated = keeper->restates ? MIN(thread->open.count, room) : 0;

	if (keeper->waiting > MOST_WAITING)
		keeper_flush(keeper);
	else if (thread->marks.count >= room + restated)
		write_marks(keeper, thread);
	for (size_t left = thread->marks.count ? 0 : restated; left; left--) {
		const struct kept_mark *entry = &thread->open.items[thread->open.count - left];

		*APPEND(thread->marks) = (struct kept_mark){ .head = entry->head,
							     .ticks = entry->ticks,
							     .flags = KEPT_RESTATED };
		keeper->waiting++;
	}
	*APPEND(thread->marks) = mark;
	keeper->waiting++;
	thread->last_ticks = MAX(thread->last_ticks, mark.ticks);
	thread->calls +=
		mark.head >> VALUE_BITS != EVENT_EXIT && mark.head >> VALUE_BITS != EVENT_DELAY;
}

static int oldest_first(const void *a, const void *b)
{
	const struct kept_thread *x = *(struct kept_thread *const *)a;
	const struct kept_thread *y = *(struct kept_thread *const *)b;

	return (x->last_ticks > y->last_ticks) - (x->last_ticks < y->last_ticks);
}

void keeper_flush(struct keeper *keeper)
{
	if (!keeper->waiting)
		return;
	qsort(keeper->threads.items, keeper->threads.count, sizeof(struct kept_thread *),
	      oldest_first);
	array_for_each(thread, keeper->threads)
		write_marks(keeper, *thread);
}

void keeper_free_ended(struct keeper *keeper)
{
	size_t kept = 0;

	array_for_each(thread, keeper->threads) {
		if ((*thread)->replayed) {
			keeper->threads.items[kept++] = *thread;
			continue;
		}
		free((*thread)->open.items);
		free(*thread);
	}
	keeper->threads.count = kept;
}
