// SPDX-License-Identifier: MIT
#include "stream.h"

#include <sys/prctl.h>

#include "counts.h"
#include "held_pages.h"

#define LAST_PLACE (BLOCK_EVENTS - 1)

__thread struct stream self = { .tap = PMCYC_TAP_CLOSED_ };
bool learns_of_thread_exits;

static struct event *event_at(uint64_t cursor)
{
	return &channel->blocks[block_of(cursor)][place_in_block(cursor)];
}

static uint64_t head_at(uint64_t cursor)
{
	return __atomic_load_n(&event_at(cursor)->head, __ATOMIC_RELAXED);
}

static bool swap_word(uint64_t *word, uint64_t from, uint64_t to)
{
	uint64_t *const place = word;

	return __atomic_compare_exchange_n(place, &from, to, false, __ATOMIC_RELEASE,
					   __ATOMIC_RELAXED);
}

/* Writes an event into a slot, provided that the slot's words still hold the value "empty". */
static bool swap_event(struct event *place, uint64_t empty, struct event event)
{
#if PMCYC_HAVE_COUNTER
	uint64_t failed, stamp;

	__asm__ volatile("1: ldxp %0, %1, %2\n\teor %0, %0, %3\n\tcbnz %0, 2f\n\t"
			 "stxp %w0, %4, %5, %2\n\tcbnz %w0, 1b\n2:"
			 : "=&r"(failed), "=&r"(stamp), "+Q"(*place)
			 : "r"(empty), "r"(event.head), "r"(event.stamp)
			 : "memory");
	return !failed;
#else
	if (swap_word(&place->stamp, empty, event.stamp))
		return swap_word(&place->head, empty, event.head);
	/*
	 * We may be in a signal handler that interrupted another mark between the two swaps above.
	 * A half-written link must be completed. Any other half-written slot becomes an EVENT_NONE.
	 */
	if (event.head >> VALUE_BITS == EVENT_LINK)
		return swap_word(&place->head, empty, event.head);
	swap_word(&place->head, empty, event_head(EVENT_NONE, 0));
	return false;
#endif
}

bool stream_write(struct stream *s, uint64_t cursor, struct event event)
{
	if (!swap_event(event_at(cursor), cursor, event))
		return false;
	s->cursor = cursor + sizeof(event);
	return true;
}

/*
 * pmcyc record frees a block only once the next block holds an event. By then s->block has moved
 * on, so it never refers to a freed block.
 */
static enum appended link_new_block(struct stream *s, uint64_t *cursor)
{
	const uint64_t fresh = block_take();

	if (!fresh)
		return NO_ROOM;
	/*
	 * A signal handler may have forked meanwhile. If this is the child, leave the new block to
	 * the parent, which goes on to use it.
	 */
	if (!stream_is_open(s))
		return OVERTAKEN;
	if (!swap_event(event_at(*cursor), *cursor + 1,
			(struct event){ event_head(EVENT_LINK, fresh), 0 })) {
		bitmap_release(channel->taken_blocks, block_of(fresh));
		return OVERTAKEN;
	}
	swap_word(&s->block, *cursor - LAST_PLACE * sizeof(struct event), fresh);
	*cursor = fresh;
	return APPENDED;
}

enum appended stream_append(struct stream *s, uint64_t *cursor, struct event event)
{
	enum appended linked = APPENDED;

	/* If a signal handler has forked during this mark, the stream belongs to the parent. */
	if (!stream_is_open(s))
		return OVERTAKEN;
	if (place_in_block(*cursor) == LAST_PLACE)
		linked = link_new_block(s, cursor);
	if (linked != APPENDED)
		return linked;
	if (!stream_write(s, *cursor, event))
		return OVERTAKEN;
	*cursor += sizeof(event);
	return APPENDED;
}

enum appended stream_append_pair(struct stream *s, uint64_t *cursor, struct event first,
				 uint64_t more, uint64_t more_stamp)
{
	const struct event second = { event_head(EVENT_MORE, LOW_BITS(more, VALUE_BITS)),
				      more_stamp };
	const enum appended result = stream_append(s, cursor, first);

	return result == APPENDED ? stream_append(s, cursor, second) : result;
}

void stream_find_end(struct stream *s)
{
	for (;;) {
		const uint64_t block = __atomic_load_n(&s->block, __ATOMIC_RELAXED);
		uint64_t cursor = block, head;

		while (place_in_block(cursor) < LAST_PLACE && head_at(cursor) != cursor)
			cursor += sizeof(struct event);
		head = head_at(cursor);
		if (place_in_block(cursor) < LAST_PLACE || head == cursor + 1) {
			s->cursor = cursor;
			return;
		}
		if (head >> VALUE_BITS == EVENT_LINK) {
			swap_word(&s->block, block,
				  LOW_BITS(head, VALUE_BITS) >> 32 << 32 |
					  block_of(head) * BLOCK_BYTES);
		} else if (block == __atomic_load_n(&s->block, __ATOMIC_RELAXED)) {
			/* The recording has ended, or the program has overwritten the block. */
			s->error = EFAULT;
			return;
		}
	}
}

bool stream_send_note(const struct stream *s, enum message_kind kind, const char *name)
{
	struct message *message = message_take(kind, s->id, s->block);

	if (!message)
		return false;
	message->pid = process->pid;
	message->note.head.thread.image = s->image;
	message->note.head.thread.pid_namespace = process->pid_namespace;
	message->note.head.thread.tid = (uint64_t)s->tap.thread_id;
	message->note.head.thread.source = pmcyc_tap_source_(&s->tap);
	if (name)
		text_copy(message->note.text, message->note.text + NAME_MAX_BYTES, name);
	else
		system_call(SYS_prctl, PR_GET_NAME, (long)message->note.text, 0, 0, 0, 0);
	message_send(message);
	return true;
}

static void release_tap(struct stream *s)
{
	const bool forked = s->first_image != process->first_image;

	for (uint32_t n = 0; !forked && pmcyc_tap_page_(&s->tap, n); n++)
		held_page_remove(pmcyc_tap_page_(&s->tap, n));
	counts_close(s, forked);
	pmcyc_tap_close_(&s->tap, forked);
	if (s->holds)
		holder_give_back(HOLDS_TAP);
	if (s->owner && !forked)
		__atomic_store_n(s->owner, 0, __ATOMIC_RELAXED);
	s->owner = NULL;
	s->holds = false;
}

/*
 * Allocates a word of process->owners. Threads that exited without closing their streams may have
 * used up all the words. Further threads then share the last word.
 */
static uintptr_t *take_owner_word(void)
{
	for (uint32_t tries = 0; tries < MAX_STREAMS; tries++) {
		const uint32_t turn = __atomic_fetch_add(&process->next_owner, 1, __ATOMIC_RELAXED);
		uintptr_t none = 0;

		if (__atomic_compare_exchange_n(&process->owners[turn % MAX_STREAMS], &none, 1,
						false, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
			return &process->owners[turn % MAX_STREAMS];
	}
	return &process->owners[MAX_STREAMS];
}

/*
 * If the thread's destructors have all run, nothing would ever close its tap. The tap then gets no
 * descriptors or mappings.
 */
static void open_tap(struct stream *s)
{
	const bool too_late = s->exit_rounds >= PTHREAD_DESTRUCTOR_ITERATIONS;
	const bool may_hold = !too_late && learns_of_thread_exits && holder_take(HOLDS_TAP);

	s->owner = take_owner_word();
	s->holds = pmcyc_tap_open_(&s->tap, &shared_taps, s->owner, may_hold);
	s->first_image = process->first_image;
	for (uint32_t n = 0; pmcyc_tap_page_(&s->tap, n); n++)
		held_page_add(pmcyc_tap_page_(&s->tap, n));
	if (may_hold && !s->holds)
		holder_give_back(HOLDS_TAP);
	if (!too_late && pmcyc_tap_source_(&s->tap) != shared_taps.plan.source)
		stream_send_note(s, MESSAGE_NO_COUNTER, process_name());
	if (!too_late && learns_of_thread_exits)
		counts_open(s);
	if (!too_late && channel->events.count && !s->counts)
		stream_send_note(s, MESSAGE_NO_EVENTS, process_name());
}

void stream_open(struct stream *s)
{
	/*
	 * In a forked child, "s" still holds the parent's stream. After another attach, it still
	 * holds the stream of the previous recording.
	 */
	release_tap(s);
	stream_force_sync(s);
	s->ready = s->missed = s->lost = s->named = false;
	s->unrecorded_regions = s->unrecorded_ends = 0;
	s->probed_at = s->probe_gap = s->delays_sent = 0;
	s->hz = s->hz ?: shared_taps.plan.hz;
	s->blocks = (char *)channel->blocks;
	s->image = process_image();
	s->id = process_new_id();

	s->error = EUSERS;
	if (__atomic_add_fetch(&channel->streams, 1, __ATOMIC_RELAXED) <= MAX_STREAMS) {
		s->error = ETIMEDOUT;
		s->cursor = s->block = block_take();
		if (s->block)
			open_tap(s);
		if (s->block && stream_send_note(s, MESSAGE_STREAM_START, NULL))
			s->error = 0;
	}
	if (s->error)
		__atomic_sub_fetch(&channel->streams, 1, __ATOMIC_RELAXED);
}

void stream_close(struct stream *s)
{
	if (stream_is_open(s) && !s->error)
		stream_send_note(s, MESSAGE_STREAM_END, s->named ? "" : NULL);
	release_tap(s);
	if (s->counts_memory)
		system_call(SYS_munmap, (long)s->counts_memory, sizeof(*s->counts_memory), 0, 0, 0,
			    0);
	s->counts_memory = NULL;
	s->image = 0;
}

static void cover_page(uintptr_t page)
{
	map_memory(page, 1);
}

void stream_cover_lost_pages(void)
{
	for (uint32_t n = 0; pmcyc_tap_page_(&self.tap, n); n++)
		cover_page(pmcyc_tap_page_(&self.tap, n));
	if (self.counts)
		counts_for_each_page(self.counts, cover_page);
}
