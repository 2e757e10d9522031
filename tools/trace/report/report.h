/* SPDX-License-Identifier: MIT */
/* A trace, read whole, and the ways to show it. */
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

/* Takes over the descriptor. Functions have no names yet. Close the report either way. */
bool report_read(struct report *report, int fd, bool by_thread, void (*progress)(double share),
		 struct error *error);
void report_close(struct report *report);

/* Goes through the trace once more. */
void report_observe(const struct report *report, const struct observer *observer);

/* select.c. Functions need their names for both. */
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

/* Hides the functions that do not match, and the paths that have none. Returns whether any does. */
bool report_select(struct report *report, const char *glob);

/* The name of a function's node, or of a thread's. */
struct label {
	char text[NAME_MAX_BYTES + 32];
};

const char *node_name(const struct report *report, const struct node *node, struct label *label);
const char *thread_name(const struct report *report, uint32_t thread, struct label *label);

#define UNCERTAIN_LEGEND \
	"may be over 25% off: more than a third of what was measured was the cost of recording"

/* In 11 columns, with its unit. */
void print_time(FILE *out, double ns);

/* Each takes a struct report. */
void show_flat(FILE *out, const void *report);
void show_tree(FILE *out, const void *report);
void show_json(FILE *out, const void *report);
void show_folded(FILE *out, const void *report);
void show_flame_graph(FILE *out, const void *report);
void show_trace_events(FILE *out, const void *report);

#endif
