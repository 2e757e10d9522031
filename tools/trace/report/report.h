/* SPDX-License-Identifier: MIT */
/* A report has the results of reading a whole trace. */
#ifndef REPORT_H
#define REPORT_H

#include <pmcyc/clock.h>
#include <stdio.h>

#include "lib/base/warning.h"
#include "replay.h"

struct report {
	struct trace_file file;
	struct processes processes;
	struct profile profile;
	struct replay replay;
	struct map catchers;
	struct warnings warnings;
};

/*
 * Reads a trace, and takes ownership of "fd". The functions get their names later, from
 * symbols_resolve(). Call report_close() even after a failure.
 */
bool report_read(struct report *report, int fd, bool by_thread, void (*progress)(double share),
		 struct error *error);
void report_close(struct report *report);

/* Replays the trace again for an observer. The report's figures do not change. */
void report_observe(const struct report *report, const struct observer *observer);

/* The wall-clock time at these ticks, in ns since 1970; or 0 if the trace does not have it. */
uint64_t report_wall_ns(const struct report *report, uint64_t ticks);

/*
 * Whether a function's count and percentiles cover all its calls. They can do so even if
 * --slower-than or --last kept only some of the calls.
 */
bool covers_all_calls(const struct report *report, const struct figures *figures);

/* Defined in tallied.c, for report_read(). */
void report_take_tallies(struct report *report);

/* report_sort() and report_select() are in select.c. Call symbols_resolve() before either. */
enum sort_key {
	SORT_SELF,
	SORT_TOTAL,
	SORT_TIME,
	SORT_CALLS,
	SORT_MEDIAN,
	SORT_MAX,
	SORT_NAME
};

void report_sort(struct report *report, enum sort_key key);

/*
 * Hides the functions that do not match the glob, and the call paths that contain no match. Returns
 * whether any function matches.
 */
bool report_select(struct report *report, const char *glob);

/* A buffer for the name of a node, which stands for a function or a thread. */
struct label {
	char text[NAME_MAX_BYTES + 32];
};

const char *node_name(const struct report *report, const struct node *node, struct label *label);
const char *thread_name(const struct report *report, uint32_t thread, struct label *label);

#endif
