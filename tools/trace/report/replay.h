/* SPDX-License-Identifier: MIT */
/* Goes through a trace's events, and adds its calls to a profile. */
#ifndef REPORT_REPLAY_H
#define REPORT_REPLAY_H

#include "profile.h"
#include "processes.h"

struct stack;
struct stream;

/* The callbacks of a replay. Any of them may be null. Times are in ticks. */
struct observer {
	/*
	 * "begin" and "end" report a thread's calls in order, and properly nested. A call that
	 * outlasts the call around it is split in two.
	 */
	void (*begin)(void *context, uint32_t thread, uint32_t function, uint64_t ticks);
	void (*end)(void *context, uint32_t thread, uint32_t function, uint64_t ticks,
		    bool disturbed);

	/*
	 * These two are called once for each call: "entered" when it has just been pushed, and
	 * "leaving" just before it is removed from index "depth" of the stack.
	 */
	void (*entered)(void *context, struct stack *stack);
	void (*leaving)(void *context, struct stack *stack, size_t depth, bool finished);

	void (*frame)(void *context, const struct stack *stack, uint32_t function,
		      const struct kept_mark *frame);

	/*
	 * Returns the number of the function that a mark enters. It is used only by a replay that
	 * has a profile but no "processes".
	 */
	uint32_t (*function_of)(void *context, uint64_t head, uint64_t ticks);
	void *context;
};

struct replay {
	/*
	 * If "profile" is null, calls are only reported to the observer, and their "function" is 0.
	 */
	struct processes *processes;
	struct profile *profile;
	const struct observer *observer; /* or null */
	void (*progress)(double share); /* or null */

	uint32_t event_count; /* as in the trace's header */
	struct map *catchers; /* see stack_unwind() */
	bool learnt; /* this replay has added an entry to "catchers" */

	uint64_t calls, disturbed, unfinished;
	uint64_t unmatched; /* ends of calls or regions whose beginning was not seen */
	uint64_t left_unseen; /* calls that an exception or a jump left without a mark */
	uint64_t bad_chunks;
	/*
	 * Set if some cycles were estimated from time. The estimates for frames and across context
	 * switches do not count.
	 */
	bool estimated;
	double hz; /* the mean speed of the CPUs while the threads ran */
	double overhead; /* the cycles subtracted for each call, in the last thread to start */
};

/*
 * A player turns the events of any number of streams into calls. "header" must outlive the player.
 */
struct player *player_start(struct replay *replay, const struct trace_header *header);
void player_end(struct player *player);

/* A stream must be fed from its start, in order. Closing it ends its open calls, and frees it. */
struct stream *player_open(const struct player *player);
void player_close(struct player *player, struct stream *stream);

/* Returns false at the first invalid event. */
bool player_feed(struct player *player, struct stream *stream, const struct event *events,
		 size_t count);

/* Tells the player that some of the stream's events are missing before the next one that is fed. */
void player_skip(struct player *player, struct stream *stream);

struct stack *player_stack(struct stream *stream);

/* The mean speed of the CPUs while the threads ran, so far. */
double player_hz(const struct player *player);

/* Replays a whole trace. */
void replay_run(struct replay *replay, struct trace_file *file);

#endif
