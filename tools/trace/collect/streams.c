// SPDX-License-Identifier: MIT
#include "streams.h"

#include <stdio.h>
#include <sys/param.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/now.h"

/*
 * sweep() looks for threads that have ended without a message. It runs at this interval, and also
 * after this many new streams.
 */
#define SWEEP_NS NS_PER_S
#define SWEEP_STREAMS 512

#define CHUNK_EVENTS_MOST 2048

struct live_stream {
	uint64_t id, cursor;
	uint32_t pid, sequence;
	struct note_head head; /* the head of the stream's thread note */
	char name[16]; /* the thread's name in the kernel (comm) */
	/* The thread's name is read again at "name_due", at intervals that grow with its age. */
	uint64_t started_at, name_due;
	uint32_t absences; /* consecutive scans in which the process was missing */
	bool visible; /* the PID and TID are valid in the collector's PID namespace */
	bool named, ready;
	/*
	 * "is_drained" is set if the thread had already ended when its events were last looked for,
	 * so no more events can follow.
	 */
	bool has_ended, is_drained;
	struct kept_thread *kept; /* null without a filter */
};

struct stream_piece {
	struct piece piece;
	struct live_stream *stream;
	uint32_t age; /* grows with the number of blocks taken since this piece's block */
};

void streams_add_note(struct streams *streams, enum chunk_type type, struct message *message)
{
	const struct chunk chunk = note_chunk(type, message->owner, message->pid, &message->note);

	if (streams->filter)
		filter_take_note(streams->filter, chunk, &message->note);
	else
		sink_add(streams->sink, chunk, &message->note, 0);
}

static struct live_stream *start_stream(struct streams *streams, const struct message *message)
{
	struct live_stream *stream = zeroed(1, sizeof(*stream));

	*stream = (struct live_stream){ .id = message->owner,
					.cursor = message->detail,
					.pid = message->pid,
					.head = message->note.head,
					.started_at = now_ns(),
					.visible = message->note.head.thread.pid_namespace ==
						   streams->pid_namespace };
	if (streams->filter)
		stream->kept = filter_open(streams->filter, stream->id, stream->head.thread.image);
	*APPEND(streams->all) = stream;
	return stream;
}

/* Searches from the newest stream, because most threads that end have started recently. */
static struct live_stream *find_stream(const struct streams *streams, uint64_t id)
{
	for (size_t i = streams->all.count; i-- > 0;) {
		if (streams->all.items[i]->id == id)
			return streams->all.items[i];
	}
	return NULL;
}

void streams_take(struct streams *streams, struct message *message)
{
	const bool starts = message->kind == MESSAGE_STREAM_START;
	struct live_stream *stream =
		starts ? start_stream(streams, message) : find_stream(streams, message->owner);

	if (!stream)
		return;
	stream->has_ended |= message->kind == MESSAGE_STREAM_END;
	stream->named |= message->kind == MESSAGE_THREAD;
	if (starts || (*message->note.text && strcmp(message->note.text, stream->name) != 0)) {
		snprintf(stream->name, sizeof(stream->name), "%.15s", message->note.text);
		streams_add_note(streams, CHUNK_THREAD, message);
	}
}

/*
 * An exec ends all threads of the old image. End their streams here, because the main thread keeps
 * its TID, and so sweep() would never find that it has ended.
 */
void streams_take_image(struct streams *streams, struct message *message)
{
	array_for_each(each, streams->all) {
		struct live_stream *stream = *each;

		stream->has_ended |= stream->pid == message->pid && message->detail &&
				     stream->head.thread.pid_namespace == message->detail &&
				     stream->head.thread.image < message->owner;
	}
	streams_add_note(streams, CHUNK_IMAGE, message);
}

/* A scan can miss a process whose parent has just exited, so one absence proves nothing. */
void streams_find_absent(struct streams *streams, const struct map *inner_pids)
{
	array_for_each(each, streams->all) {
		struct live_stream *stream = *each;

		stream->absences = map_get(inner_pids, stream->pid, 0) ? 0 : stream->absences + 1;
		stream->has_ended |=
			!stream->visible && streams->pid_namespace && stream->absences > 2;
	}
}

static void follow_name(struct streams *streams, struct live_stream *stream, uint64_t now)
{
	struct message renamed;

	stream->name_due = now + (now - stream->started_at) + SWEEP_NS;
	if (read_line(renamed.note.text, sizeof(stream->name), "/proc/%u/task/%u/comm", stream->pid,
		      (uint32_t)stream->head.thread.tid) ||
	    !strcmp(renamed.note.text, stream->name))
		return;
	memcpy(stream->name, renamed.note.text, sizeof(stream->name));
	renamed.owner = stream->id;
	renamed.pid = stream->pid;
	renamed.note.head = stream->head;
	renamed.note.head.ticks = ++stream->head.ticks;
	streams_add_note(streams, CHUNK_THREAD, &renamed);
}

/*
 * Finds the threads that have ended or been renamed without a message. A thread sends none if its
 * process exits, is killed, or executes another program.
 */
static void sweep(struct streams *streams)
{
	const uint64_t now = now_ns();

	if (now < streams->swept_at + SWEEP_NS &&
	    streams->all.count < streams->swept_count + SWEEP_STREAMS)
		return;
	streams->swept_at = now;
	streams->swept_count = 0;
	array_for_each(each, streams->all) {
		struct live_stream *stream = *each;

		if (stream->visible && !stream->has_ended)
			stream->has_ended = syscall(SYS_tgkill, stream->pid,
						    (pid_t)stream->head.thread.tid, 0) &&
					    errno == ESRCH;
		if (stream->visible && !stream->has_ended && !stream->named &&
		    now >= stream->name_due)
			follow_name(streams, stream, now);
		streams->swept_count += !stream->has_ended;
	}
}

void streams_find_events(struct streams *streams)
{
	const uint64_t newest = __atomic_load_n(&streams->channel->block_tickets, __ATOMIC_RELAXED);

	sweep(streams);
	array_for_each(each, streams->all) {
		struct live_stream *stream = *each;
		struct piece piece = { .next = stream->cursor };
		uint32_t age = UINT32_MAX;

		/*
		 * The limit on the count matters only if the program has overwritten a link, and so
		 * turned the chain of blocks into a loop.
		 */
		while (piece.next && streams->pieces.count < (size_t)2 * BLOCKS) {
			piece = inbox_piece_at(streams->channel, piece.next);
			/*
			 * The age comes from the block's ticket, which can wrap around. So make
			 * sure that each piece is younger than the one before it in the chain.
			 */
			age = (uint32_t)MIN(
				age - 1,
				LOW_BITS(newest + BLOCKS - (piece.cursor >> 32), TICKET_BITS) +
					2 * BLOCKS);
			if (piece.count || piece.next)
				*APPEND(streams->pieces) =
					(struct stream_piece){ piece, stream, age };
		}
		stream->is_drained = stream->has_ended;
	}
}

static void look_for_a_call(struct streams *streams, struct live_stream *stream,
			    const struct event *events, size_t count)
{
	for (size_t i = 0; i < count && !streams->marked; i++) {
		const uint64_t type = events[i].head >> VALUE_BITS;

		stream->ready |= type == EVENT_READY;
		streams->marked = stream->ready && (type == EVENT_ENTER || type == EVENT_BEGIN ||
						    type == EVENT_BEGIN_AT || type == EVENT_FRAME);
	}
}

static void pass_on(struct streams *streams, struct live_stream *stream, const struct event *events,
		    size_t count)
{
	const struct chunk chunk = { .type = CHUNK_EVENTS,
				     .size = (uint32_t)(count * sizeof(*events)),
				     .owner = stream->id,
				     .sequence = stream->sequence++,
				     .pid = stream->pid };

	look_for_a_call(streams, stream, events, count);
	if (streams->filter)
		filter_take_events(streams->filter, stream->kept, events, count);
	else if (!sink_add(streams->sink, chunk, events, 0))
		streams->sink->header.lost += count;
}

static int oldest_first(const void *a, const void *b)
{
	const struct stream_piece *x = a, *y = b;

	return (x->age < y->age) - (x->age > y->age);
}

/*
 * With a filter, the oldest pieces are read first, because --last needs the events of all threads
 * roughly in order of time.
 */
static void read_pieces(struct streams *streams)
{
	static struct event events[CHUNK_EVENTS_MOST];
	const struct stream_piece *end = streams->pieces.items + streams->pieces.count;
	size_t count = 0;

	if (streams->filter)
		qsort(streams->pieces.items, streams->pieces.count, sizeof(*end), oldest_first);
	array_for_each(found, streams->pieces) {
		const struct piece piece = found->piece;

		memcpy(events + count, inbox_events_at(streams->channel, piece.cursor),
		       piece.count * sizeof(*events));
		count += piece.count;
		found->stream->cursor = piece.next ?: piece.cursor + piece.count * sizeof(*events);
		if (piece.next)
			inbox_free_block(streams->channel, piece.cursor);
		if (count && (found + 1 == end || found[1].stream != found->stream ||
			      count + BLOCK_EVENTS > CHUNK_EVENTS_MOST)) {
			pass_on(streams, found->stream, events, count);
			count = 0;
		}
	}
	streams->pieces.count = 0;
}

void streams_read_events(struct streams *streams, bool last)
{
	size_t kept = 0;

	if (streams->pieces.count)
		read_pieces(streams);
	array_for_each(each, streams->all) {
		struct live_stream *stream = *each;

		if (!stream->is_drained && !last) {
			streams->all.items[kept++] = stream;
			continue;
		}
		if (stream->kept)
			filter_close(streams->filter, stream->kept);
		if (!last)
			inbox_free_block(streams->channel, stream->cursor);
		__atomic_sub_fetch(&streams->channel->streams, 1, __ATOMIC_RELAXED);
		free(stream);
	}
	streams->all.count = kept;
	if (last) {
		free(streams->all.items);
		free(streams->pieces.items);
	}
}
