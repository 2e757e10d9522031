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
	struct warnings warnings;
};

/* Takes over the descriptor. Functions have no names yet. Close the report either way. */
bool report_read(struct report *report, int fd, bool by_thread, void (*progress)(double share),
		 struct error *error);
void report_close(struct report *report);

/* The name of a function's node, or of a thread's. */
struct label {
	char text[NAME_MAX_BYTES + 32];
};

const char *node_name(const struct report *report, const struct node *node, struct label *label);
const char *thread_name(const struct report *report, uint32_t thread, struct label *label);

/* Each takes a struct report. */
void show_flat(FILE *out, const void *report);
void show_tree(FILE *out, const void *report);
void show_json(FILE *out, const void *report);
void show_folded(FILE *out, const void *report);
void show_flame_graph(FILE *out, const void *report);
void show_trace_events(FILE *out, const void *report);

#endif
