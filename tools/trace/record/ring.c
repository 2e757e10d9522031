// SPDX-License-Identifier: MIT
/*
 * A stream's chunks. The first few are small and stay where they are. Then it goes
 * round a ring of larger ones, which pmcyc record copies out and clears meanwhile.
 * Only if that has not kept up does the thread do it.
 */
#include "stream.h"

#define FIRST_CHUNK 4096U

static struct chunk *head_of(struct mapped_chunk chunk)
{
	return (struct chunk *)chunk.events - 1;
}

static bool change_state(struct mapped_chunk chunk, uint64_t from, uint64_t to)
{
	return __atomic_compare_exchange_n(&head_of(chunk)->body_check, &from, to, false,
					   __ATOMIC_ACQ_REL, __ATOMIC_RELAXED);
}

/* Its head may be gone: pmcyc record punches out what a filter has read. */
static void retire(struct stream *s, struct mapped_chunk chunk, uint32_t size)
{
	struct retired_chunk *slot = &s->retired[s->retired_count++ % RETIRED_CHUNKS];

	if (slot->events)
		chunk_release(slot->events, slot->size, true);
	*slot = (struct retired_chunk){ chunk.events, size };
	chunk_release(chunk.events, size, false);
}

static struct mapped_chunk take_from_ring(struct stream *s, uint32_t index)
{
	const struct mapped_chunk chunk = s->ring[index];

	memmove(s->ring + index, s->ring + index + 1, (--s->ring_count - index) * sizeof(chunk));
	return chunk;
}

static void put_away(struct stream *s)
{
	if (s->in_place || s->current_size < REUSED_CHUNK_SIZE || s->ring_count == RING_CHUNKS) {
		retire(s, s->current, s->current_size);
		return;
	}
	change_state(s->current, BODY_OPEN, BODY_FULL);
	s->ring[s->ring_count++] = s->current;
	if (__atomic_load_n(&trace->drained, __ATOMIC_RELAXED))
		chunk_offer(s->current.where);
}

/* Returns the index of a free chunk, or ring_count if there is none; or -1, and sets errno. */
static int find_free(struct stream *s)
{
	const bool may_grow =
		s->ring_count < RING_CHUNKS && __atomic_load_n(&trace->drained, __ATOMIC_RELAXED);

	for (uint32_t i = 0; i < s->ring_count; i++) {
		if (__atomic_load_n(&head_of(s->ring[i])->body_check, __ATOMIC_ACQUIRE) ==
		    BODY_FREE)
			return (int)i;
	}
	for (uint32_t i = 0; i < s->ring_count && !may_grow; i++) {
		if (change_state(s->ring[i], BODY_FULL, BODY_CLAIMED))
			return chunk_drain(s->ring[i].events) ? (int)i : -1;
	}
	return (int)s->ring_count;
}

bool ring_advance(struct stream *s)
{
	int index;

	if (s->current.events)
		put_away(s);
	s->current.events = NULL;
	s->current_size = !s->current_size		      ? FIRST_CHUNK :
			  s->current_size < REUSED_CHUNK_SIZE ? 2 * s->current_size :
								REUSED_CHUNK_SIZE;
	index = find_free(s);
	if (index == (int)s->ring_count) {
		s->current.events =
			chunk_map(s->id, s->sequence, s->current_size, &s->current.where);
	} else if (index >= 0) {
		s->current = take_from_ring(s, (uint32_t)index);
		head_of(s->current)->sequence = s->sequence;
		chunk_sign(head_of(s->current));
		change_state(s->current, BODY_FREE, BODY_OPEN);
	}
	s->next = s->current.events;
	s->end = s->next ? s->next + s->current_size / sizeof(*s->next) - SPARE_EVENTS : NULL;
	s->error = s->next ? 0 : errno;
	s->in_place = false;
	s->sequence++;
	return s->next;
}

void ring_settle(struct stream *s)
{
	for (uint32_t i = s->ring_count; i-- > 0;) {
		if (change_state(s->ring[i], BODY_FULL, BODY_OPEN))
			retire(s, take_from_ring(s, i), REUSED_CHUNK_SIZE);
	}
}

void ring_close(struct stream *s)
{
	if (s->current.events)
		chunk_release(s->current.events, s->current_size, true);
	for (uint32_t i = 0; i < s->ring_count; i++)
		chunk_release(s->ring[i].events, REUSED_CHUNK_SIZE, true);
	for (uint32_t i = 0; i < RETIRED_CHUNKS && s->retired[i].events; i++)
		chunk_release(s->retired[i].events, s->retired[i].size, true);
}
