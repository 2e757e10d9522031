/* SPDX-License-Identifier: MIT */
/*
 * Moves the notes and events of the recorded threads from the channel to the trace. A stream is the
 * sequence of events of one thread in one process image.
 */
#ifndef COLLECT_STREAMS_H
#define COLLECT_STREAMS_H

#include "filter.h"
#include "inbox.h"

struct live_stream;
struct stream_piece;

/* Zero the struct, and set its first four members. */
struct streams {
	struct channel *channel;
	struct sink *sink;
	struct filter *filter; /* or null, to write every event */
	uint64_t pid_namespace; /* the inode of the collector's PID namespace, or 0 */

	bool marked; /* some thread has made a call, not counting the empty calibration calls */
	ARRAY(struct live_stream *) all;
	/* The events that have been found in the channel, and not yet read. */
	ARRAY(struct stream_piece) pieces;
	uint64_t swept_at, swept_count;
};

/* Passes a note to the filter if there is one, and otherwise writes it to the trace. */
void streams_add_note(struct streams *streams, enum chunk_type type, struct message *message);

/*
 * streams_take() handles the message that a thread has started, been renamed or ended.
 * streams_take_image() handles the message of a new process image.
 */
void streams_take(struct streams *streams, struct message *message);
void streams_take_image(struct streams *streams, struct message *message);

/*
 * Ends the streams of processes in other PID namespaces once they have been missing from several
 * scans. "inner_pids" has the PIDs of the living processes, as seen in their own namespaces.
 */
void streams_find_absent(struct streams *streams, const struct map *inner_pids);

/*
 * Finds the events that the threads have written so far. A thread sends a note before any event
 * that needs it, so reading the messages after this call gives all the notes for these events.
 */
void streams_find_events(struct streams *streams);

/*
 * Reads the events that streams_find_events() has found, and closes the streams that have ended.
 * With "last", it closes every stream.
 */
void streams_read_events(struct streams *streams, bool last);

#endif
