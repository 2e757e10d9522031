/* SPDX-License-Identifier: MIT */
/* Goes through a trace's events, and adds its calls to a profile. */
#ifndef REPORT_REPLAY_H
#define REPORT_REPLAY_H

#include "profile.h"
#include "processes.h"

/* Hears of each call in a thread's order, properly nested. Times are ticks. */
struct observer {
	void (*begin)(void *context, uint32_t thread, uint32_t function, uint64_t ticks);
	void (*end)(void *context, uint32_t thread, uint32_t function, uint64_t ticks,
		    bool disturbed);
	void (*frame)(void *context, uint32_t thread, uint32_t function, uint64_t from,
		      uint64_t to);
	void *context;
};

struct replay {
	struct processes *processes;
	struct profile *profile;
	const struct observer *observer; /* or null */
	void (*progress)(double share); /* or null */

	uint64_t calls, disturbed, unfinished;
	uint64_t unmatched; /* ends of what was not seen to begin */
	uint64_t bad_chunks;
	bool estimated; /* some cycles were scaled from time, besides those of frames and switches */
	double hz; /* the mean speed of the CPUs while the threads ran */
	double overhead; /* cycles taken off for each call, in the last thread to start */
};

void replay_run(struct replay *replay, struct trace_file *file);

#endif
