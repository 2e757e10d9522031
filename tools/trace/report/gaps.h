/* SPDX-License-Identifier: MIT */
/*
 * The list of what a recording has missed, such as a program or a function, each with the reason.
 * These gaps are unrelated to struct gap, which is the interval between two events.
 */
#ifndef REPORT_GAPS_H
#define REPORT_GAPS_H

#include <stdbool.h>

#include "trace/format.h"
#include "table.h"

struct gap_note {
	enum gap_kind kind;
	char *name, *reason;
};

/* Zero it first. */
struct gaps {
	ARRAY(struct gap_note) all;
	uint64_t count; /* includes the gaps for which "all" had no room */
	struct map known;
};

/*
 * Adds a gap unless it is already listed. "format" and its arguments give the name, as in printf().
 */
void gaps_add(struct gaps *gaps, enum gap_kind kind, const char *reason, const char *format, ...)
	__attribute__((format(printf, 4, 5)));
void gaps_free(struct gaps *gaps);

/*
 * Calls "say" with one line for each of the first few gaps, whole processes before functions. A
 * last line gives the number of further gaps, if there are any.
 */
void gaps_summarise(const struct gaps *gaps, void (*say)(void *context, const char *line),
		    void *context);

#endif
