/* SPDX-License-Identifier: MIT */
/*
 * The filter decides which calls a recording keeps. It replays each thread's events, and writes
 * only the kept calls to the trace.
 */
#ifndef COLLECT_FILTER_H
#define COLLECT_FILTER_H

#include "sink.h"

/* An option that was not given is 0 or empty. */
struct filter_options {
	ARRAY(const char *) skip;
	uint64_t depth, slower_than_ns, max_size, last;
	/*
	 * The globs of pmcyc latency. If there are any, no call is kept. The functions that match,
	 * and all patched functions, are then tallied by name.
	 */
	ARRAY(const char *) counted;
	char text[NAME_MAX_BYTES]; /* all the options, as the user typed them */

	/*
	 * Returns the name of the function at an address in a module. The caller frees the name.
	 * This callback is required with "skip" and "counted".
	 */
	char *(*name)(void *context, const struct note *module, uint64_t address);
	void *context;
};

struct filter;
struct kept_thread;
struct tallies;

/* Creates a filter, and calls sink_start() for it. */
struct filter *filter_start(const struct filter_options *options, struct sink *sink, int fd,
			    const struct trace_header *header);
void filter_take_note(struct filter *filter, struct chunk chunk, const struct note *note);

struct kept_thread *filter_open(struct filter *filter, uint64_t stream, uint64_t image);
void filter_take_events(struct filter *filter, struct kept_thread *thread,
			const struct event *events, size_t count);

/* Ends the thread's open calls. "thread" is freed later, once its marks have been written. */
void filter_close(struct filter *filter, struct kept_thread *thread);

/*
 * Writes out the marks that the threads have kept. Returns true if it has also purged unused notes.
 * The caller must then have the recorded processes announce their names again.
 */
bool filter_flush(struct filter *filter);

const struct tallies *filter_tallies(const struct filter *filter);

/* Writes the remaining marks and the tallies, and frees the filter. Close every thread first. */
void filter_end(struct filter *filter);

#endif
