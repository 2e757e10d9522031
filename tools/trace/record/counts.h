/* SPDX-License-Identifier: MIT */
/*
 * The events of record --events. Each mark reads them twice: before the recorder's own work, and
 * after it. What lies between two marks is then the program's, apart from a fixed overhead.
 */
#ifndef RECORDER_COUNTS_H
#define RECORDER_COUNTS_H

#include "stream.h"

/* It has a mapping of its own, since a library that is loaded late gets little thread-local memory. */
struct counts {
	struct pmcyc_tap_events_ events;
	uint64_t start[MOST_EVENTS], since_start[MOST_EVENTS];
	uint32_t starts; /* how often "start" has been read */
	bool is_running; /* "start" has been read, and the program may have run since */
	bool has_ended; /* "since_start" holds the gap that is ending */
	bool awaits_mark; /* "start" has been read, and the mark is still to be written */
};

/* Both need signals blocked. If the thread cannot have its events, s->counts stays null. */
void counts_open(struct stream *s);
void counts_close(struct stream *s, bool forked);

void counts_for_each_page(const struct counts *counts, void (*act)(uintptr_t page));

/* A mark calls the first before it does anything else, and the second just before it is written. */
void counts_stop(struct counts *counts);
void counts_start(struct counts *counts);

#endif
