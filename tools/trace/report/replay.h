/* SPDX-License-Identifier: MIT */
/* Goes through a trace's events, and adds its calls to a profile. */
#ifndef REPORT_REPLAY_H
#define REPORT_REPLAY_H

#include "profile.h"
#include "processes.h"

struct stack;

/* Any of these may be null. Times are ticks. */
struct observer {
	/* Each call in a thread's order, properly nested: one that crosses another's end is split. */
	void (*begin)(void *context, uint32_t thread, uint32_t function, uint64_t ticks);
	void (*end)(void *context, uint32_t thread, uint32_t function, uint64_t ticks,
		    bool disturbed);

	/* Each call once: when it is the innermost, and when it is about to leave from this depth. */
	void (*entered)(void *context, struct stack *stack);
	void (*leaving)(void *context, struct stack *stack, size_t depth, bool finished);

	void (*frame)(void *context, const struct stack *stack, uint32_t function,
		      const struct kept_mark *frame);
	void *context;
};

struct replay {
	struct processes *processes;
	struct profile *profile;
	const struct observer *observer; /* or null */
	void (*progress)(double share); /* or null */

	struct map *catchers; /* see stack_unwind() */
	bool learnt; /* an entry was added to that */

	uint64_t calls, disturbed, unfinished;
	uint64_t unmatched; /* ends of what was not seen to begin */
	uint64_t bad_chunks;
	bool estimated; /* some cycles were scaled from time, besides those of frames and switches */
	double hz; /* the mean speed of the CPUs while the threads ran */
	double overhead; /* cycles taken off for each call, in the last thread to start */
};

/* For a trace that is still being written. Chunks of one stream must come in order. */
struct player *player_start(struct replay *replay, const struct trace_header *header);
void player_take(struct player *player, struct trace_file *file);
void player_end(struct player *player);

/* The sequence that the stream's next chunk should have. */
uint32_t player_expects(struct player *player, uint64_t stream);

/* A whole trace. */
void replay_run(struct replay *replay, struct trace_file *file);

#endif
