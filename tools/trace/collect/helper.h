/* SPDX-License-Identifier: MIT */
/* The thread of pmcyc record that works while the command runs: it empties full chunks, and runs the filter. */
#ifndef COLLECT_HELPER_H
#define COLLECT_HELPER_H

#include <pthread.h>

#include "files.h"
#include "follow.h"

struct helper {
	struct trace_files *files;
	struct follower *follower; /* or null */
	pthread_t thread;
	bool running, stop;
};

/* Call it before the command starts. Returns 0 or -errno. */
int helper_start(struct helper *helper);
void helper_stop(struct helper *helper);

#endif
