/* SPDX-License-Identifier: MIT */
/*
 * pmcyc record's end of the channel. It creates the channel, and reads its messages and its chains
 * of blocks.
 */
#ifndef COLLECT_INBOX_H
#define COLLECT_INBOX_H

#include "lib/base/error.h"
#include "trace/channel.h"

/*
 * Creates a channel, and writes the value for CHANNEL_VARIABLE to "name". Returns null on failure.
 */
struct channel *inbox_create(const struct pmcyc_clock *clock, char *name, size_t size,
			     struct error *error);

/*
 * Creates a channel in a zero-filled file of the channel's size. A negative "fd" means that the
 * file could not be created, and errno must then say why. Returns null on failure.
 */
struct channel *inbox_create_in(int fd, const struct pmcyc_clock *clock, struct error *error);

/* The header of a trace whose marks come from this clock's source. */
struct trace_header trace_header_for(const struct pmcyc_clock *clock, double timer_read_ns,
				     uint32_t event_count);

/*
 * Unmaps the channel, and frees most of its memory even if other processes still have it attached.
 */
void inbox_close(struct channel *channel);

/* Sleeps until a recorded thread wakes the collector, or for at most "ns". */
void inbox_wait(struct channel *channel, uint64_t ns);
void inbox_wake(struct channel *channel);

/* Tells waiting threads that pmcyc record is still at work. */
static inline void inbox_show_progress(struct channel *channel)
{
	__atomic_add_fetch(&channel->progress, 1, __ATOMIC_RELAXED);
}

/*
 * Calls "take" with a copy of each new message, in the order in which they were sent. If the sender
 * waits for an answer, "take" must return that answer. Otherwise it must return 0.
 */
void inbox_read_messages(struct channel *channel,
			 uint32_t (*take)(void *context, struct message *message), void *context);

/* The events in one block, from "cursor" to the last that has been written. */
struct piece {
	uint64_t cursor;
	uint32_t count;
	/* The cursor of the next block if this block is full and can be freed, and otherwise 0. */
	uint64_t next;
};

struct piece inbox_piece_at(const struct channel *channel, uint64_t cursor);

static inline const struct event *inbox_events_at(const struct channel *channel, uint64_t cursor)
{
	return &channel->blocks[block_of(cursor)][place_in_block(cursor)];
}

void inbox_free_block(struct channel *channel, uint64_t cursor);

/* How many blocks are in use. */
uint32_t inbox_backlog(const struct channel *channel);

#endif
