/* SPDX-License-Identifier: MIT */
/* Which calls a recording keeps. It hears of each from the replay, and writes those that it keeps to the sink. */
#ifndef COLLECT_FILTER_H
#define COLLECT_FILTER_H

#include "sink.h"
#include "trace/report/stack.h"

/* Each may be 0 or empty. */
struct filter_options {
	ARRAY(const char *) skip;
	uint64_t depth, slower_than_ns, max_size, last;
	char text[NAME_MAX_BYTES]; /* all of them, as they were typed */

	/* Gives a function its name. Needed for "skip". */
	void (*name)(void *context, const struct processes *processes, struct function *function);
	void *context;
};

struct kept_thread;

struct filter {
	const struct filter_options *options;
	struct processes *processes;
	struct observer observer;
	struct sink sink;
	struct filter_counts counts;
	ARRAY(uint8_t) skipped; /* by function: 0 not known yet, 1 no, 2 yes */
	ARRAY(struct kept_thread) threads;
	uint64_t flushed_at;
};

void filter_start(struct filter *filter, const struct filter_options *options,
		  struct processes *processes, struct trace_files *files);

/* Once a second, writes out what threads have kept so far. */
void filter_flush_old(struct filter *filter);

/* Returns 0 or -errno. */
int filter_end(struct filter *filter, const struct replay *replay);

#endif
