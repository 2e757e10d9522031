/* SPDX-License-Identifier: MIT */
/* The recorder's end of the channel: taking blocks and messages, and waiting for pmcyc record. */
#ifndef RECORDER_OUTBOX_H
#define RECORDER_OUTBOX_H

#include "bare.h"

#include "trace/channel.h"

/* Null if this process is not recorded. */
extern struct channel *channel HIDDEN;

/*
 * Attaches the channel that this value of CHANNEL_VARIABLE names. On failure, "channel" stays null.
 */
void outbox_open(const char *variable);

/* Maps the channel from this descriptor, replacing any earlier channel. Returns 0 or -errno. */
int outbox_map(int fd);

/* Prefaults the blocks that a program uses first, so that its marks cause no page faults. */
void outbox_populate(void);

/* False once the recording has ended, and while pmcyc record seems to be dead or stopped. */
bool outbox_is_read(void);

/* Counts a mark as lost, unless the recording has ended. "error" is an errno, for why_lost(). */
void outbox_count_lost(int error);

/*
 * Allocates an empty block, and returns the cursor of its first slot. If no block is free, it waits
 * for one, and returns 0 if it gives up.
 */
uint64_t block_take(void);

/*
 * Allocates a message for the caller to fill in and send. The note's head is zero apart from the
 * current ticks, and its text is empty. It waits as block_take() does, and returns null if it gives
 * up or the recording has ended.
 */
struct message *message_take(enum message_kind kind, uint64_t owner, uint64_t detail);
void message_send(struct message *message);

/* Sends a message, waits for the answer, and frees the message. Returns 0 if no answer comes. */
uint32_t message_ask(struct message *message);

/* Makes a path absolute, and writes it into the message's text, starting at "at". */
void message_add_path(struct message *message, char *at, const char *path);

#endif
