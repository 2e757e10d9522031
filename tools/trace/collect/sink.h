/* SPDX-License-Identifier: MIT */
/*
 * Writes the chunks of a trace, optionally within a size limit. With --max-size, writing stops at
 * the limit. With --last, the file is a ring of segments, and each new segment overwrites the
 * oldest.
 */
#ifndef COLLECT_SINK_H
#define COLLECT_SINK_H

#include <stdbool.h>

#include "trace/format.h"
#include "trace/report/table.h"

#define SMALLEST_TRACE 65536

struct sink {
	int fd;
	struct trace_header header; /* the caller keeps its counts up to date */
	int error; /* the errno of the first write that failed */
	uint64_t dropped; /* calls that did not fit, or have been overwritten */
	uint64_t segment; /* the number of segments begun so far, starting at 1 */

	/* Private. */
	uint64_t at, limit; /* where the next chunk goes, and where its segment ends */
	/*
	 * Notes that must never be overwritten go at "lasting_at", which is below "start", the
	 * offset of the first segment.
	 */
	uint64_t start, lasting_at;
	uint64_t segment_size;
	/* The number of calls in each segment of the ring. It is empty if there is no ring. */
	ARRAY(uint64_t) calls;
	bool is_full;
};

/*
 * At least one of "max_size" and "last" must be 0. If "filter" is not null, room for a note of its
 * size is reserved for sink_set_filter().
 */
void sink_start(struct sink *sink, int fd, const struct trace_header *header, uint64_t max_size,
		uint64_t last, const struct note *filter);

/* Returns the most bytes that the caller should put into one chunk of marks. */
size_t sink_chunk_size(const struct sink *sink);

/* Returns whether the chunk was written. "calls" is the number of calls that begin in it. */
bool sink_add(struct sink *sink, struct chunk chunk, const void *body, uint64_t calls);

/* Returns the chunk head for a note, and pads the note with zeros up to the chunk's size. */
struct chunk note_chunk(enum chunk_type type, uint64_t owner, uint32_t pid, struct note *note);

/*
 * Adds a note that --max-size and --last never remove. If the room that is reserved for these notes
 * is full, the note is dropped.
 */
void sink_add_lasting(struct sink *sink, enum chunk_type type, struct note *note);

/* Writes the filter's note into its reserved place, over the previous version. */
void sink_set_filter(struct sink *sink, struct note *note);

void sink_write_header(struct sink *sink);
void sink_free(struct sink *sink);

#endif
