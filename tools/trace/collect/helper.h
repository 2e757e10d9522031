/* SPDX-License-Identifier: MIT */
/* The thread of pmcyc record that works while the command runs: it empties full chunks, runs the filter, and answers the recorder. */
#ifndef COLLECT_HELPER_H
#define COLLECT_HELPER_H

#include <pthread.h>

#include "files.h"
#include "follow.h"

struct helper {
	struct trace_files *files;
	struct follower *follower; /* or null */
	/* With --function: gives the answer to a message, as patch/plan.h describes them. */
	uint64_t (*answer)(void *context, uint64_t message, struct note *note);
	void *context;
	pthread_t thread;
	bool running, stop;
};

/* Call it before the command starts. Returns 0 or -errno. */
int helper_start(struct helper *helper);
void helper_stop(struct helper *helper);

#endif
