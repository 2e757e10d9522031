/* SPDX-License-Identifier: MIT */
/*
 * The channel is the one shared mapping through which every recorded thread hands its marks to
 * pmcyc record. It is a System V shared memory segment, so it uses none of the program's file
 * descriptors, and nobody can truncate it. Its size is fixed, which bounds the memory of a
 * recording. When pmcyc attaches to a running process, the channel is a sealed memfd instead.
 *
 * A thread's events go into a chain of blocks. Everything else goes into messages. A recorded
 * process can write anywhere in the channel, so both sides must check any index or offset that they
 * read from it.
 */
#ifndef TRACE_CHANNEL_H
#define TRACE_CHANNEL_H

#include <limits.h>
#include <pmcyc/impl/tap_events.h>
#include <pmcyc/impl/tap_plan.h>
#include <stdbool.h>

#include "format.h"

/* The environment variable that holds "SEGMENT:SECRET", both in hexadecimal. */
#define CHANNEL_VARIABLE "PMCYC_TRACE"

#define BLOCKS 16384
#define BLOCK_EVENTS 128
#define BLOCK_BYTES (BLOCK_EVENTS * sizeof(struct event))
#define MESSAGES 256
#define ANNOUNCED_NAMES 8192
#define PLAN_BYTES (8U << 20)

/*
 * Every open stream occupies at least one block. This limit is below BLOCKS so that spare blocks
 * remain for the threads that are busy.
 */
#define MAX_STREAMS 12288

/*
 * A cursor identifies one slot (or "place") for an event. Its low 32 bits are the slot's byte
 * offset in the array of blocks. The bits above hold a ticket, a serial number that is assigned
 * when the block is allocated, so a reused block does not repeat its old cursors.
 *
 * Both words of an empty slot hold that slot's own cursor, and an event is written by a
 * compare-and-swap that expects this value. If a signal handler interrupts a mark and fills the
 * slot first, the swap fails, and the interrupted mark is made again.
 *
 * The last slot of a block is reserved for a link to the next block. Until the link is written,
 * that slot holds its cursor plus 1.
 */
#define TICKET_BITS 23
#define CURSOR_IS_SET (UINT64_C(1) << (32 + TICKET_BITS))
#define EVENT_LINK EVENT_TYPES

enum message_kind {
	/*
	 * Each of these four carries the note for the trace chunk of the same name, such as
	 * CHUNK_IMAGE. The message's "owner" means the same as that chunk's.
	 */
	MESSAGE_IMAGE, /* detail: the inode of the process's PID namespace, or 0 */
	MESSAGE_MODULE, /* detail: an enum module_detail */
	MESSAGE_NAME,
	MESSAGE_THREAD, /* the thread has a new name */

	MESSAGE_STREAM_START, /* a thread note; detail: the stream's first cursor */
	MESSAGE_STREAM_END, /* a thread note; an empty text keeps the thread's current name */
	MESSAGE_NO_COUNTER, /* a thread got no cycle counter; the text is the program's name */
	MESSAGE_NO_EVENTS, /* a thread cannot count the events of --events; the text is as above */
	MESSAGE_EXEC, /* about to run the program in the text; detail: an enum exec_detail */
	MESSAGE_EXEC_FAILED,
	MESSAGE_REFUSED /* owner: a patch_origin(); detail: an enum refusal */
};

enum module_detail {
	MODULE_WANTS_PLAN = 1, /* the sender waits for the answer, and frees the message itself */
	MODULE_HOOKS_UNBOUND = 2 /* the file's compiled-in marks do not reach the recorder */
};

enum exec_detail {
	EXEC_BY_PATH = 1, /* the name is to be looked up in PATH */
	EXEC_WITHOUT_PRELOAD = 2, /* the new environment lacks the recorder */
	EXEC_WITHOUT_CHANNEL = 4, /* the new environment lacks this recording's CHANNEL_VARIABLE */
	EXEC_AS_OTHER_USER = 8,
	EXEC_BY_SHELL = 16 /* the text is a command line, and the process's ID is not known */
};

/*
 * This answer to a MESSAGE_MODULE means that the file has nothing to patch. Any other answer is the
 * byte offset of the file's plan in the channel's "plans".
 */
#define NO_PLAN 1

struct message {
	uint64_t ticket; /* 0 until the message is complete, then its sequence number */
	uint32_t answer; /* a futex */
	uint32_t kind, pid;
	uint64_t owner, detail;
	char started_as[NAME_MAX + 1]; /* a module's file name, before symlinks were resolved */
	struct note note;
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): its parts use separate cache lines */
struct channel {
	struct event blocks[BLOCKS][BLOCK_EVENTS]; /* first, to be page-aligned */

	/* pmcyc record sets these before the command starts. */
	uint64_t secret;
	struct pmcyc_tap_plan_ plan;
	struct pmcyc_tap_events_plan_ events;
	uint32_t user; /* who may attach the segment, besides root */
	uint32_t patches; /* --function was given */
	uint32_t attached; /* the processes were already running, and never wait for pmcyc record */
	uint32_t collector; /* if "attached" is set: the PID of the channel's reader */

	uint32_t ended; /* pmcyc record has stopped reading the channel */
	/* pmcyc record increments this whenever it frees something or works on a plan. */
	uint32_t progress;
	/* The value of "progress" at which a thread last gave up waiting for pmcyc record. */
	uint32_t given_up_at;
	uint32_t asleep; /* a futex: 1 while pmcyc record waits for work */

	/* Recorded threads write these, so they have a cache line of their own. */
	uint64_t last_id __attribute__((aligned(128)));
	uint64_t block_tickets, message_tickets;
	uint64_t lost; /* marks that could not be handed over ... */
	uint32_t error; /* ... and the errno that stopped the first */
	uint32_t streams; /* the number of streams that pmcyc record has not closed yet */
	uint64_t taken_blocks[BLOCKS / 64], taken_messages[MESSAGES / 64]; /* bitmaps */

	uint64_t announced[ANNOUNCED_NAMES]; /* a cache of the names that have been sent */
	struct message messages[MESSAGES];
	uint64_t plans[PLAN_BYTES / sizeof(uint64_t)];
};

static inline uint32_t block_of(uint64_t cursor)
{
	return (uint32_t)((uint32_t)cursor / BLOCK_BYTES % BLOCKS);
}

static inline uint32_t place_in_block(uint64_t cursor)
{
	return (uint32_t)(cursor / sizeof(struct event) % BLOCK_EVENTS);
}

static inline void bitmap_release(uint64_t *bitmap, uint32_t index)
{
	uint64_t *word = &bitmap[index / 64];

	__atomic_and_fetch(word, ~(UINT64_C(1) << index % 64), __ATOMIC_RELEASE);
}

static inline void message_free(struct channel *channel, struct message *message)
{
	__atomic_store_n(&message->ticket, 0, __ATOMIC_RELAXED);
	bitmap_release(channel->taken_messages, (uint32_t)(message - channel->messages));
}

#endif
