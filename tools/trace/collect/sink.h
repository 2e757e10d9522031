/* SPDX-License-Identifier: MIT */
/* Writes a filtered trace, within a size: by stopping there, or by dropping the oldest marks. */
#ifndef COLLECT_SINK_H
#define COLLECT_SINK_H

#include "files.h"
#include "trace/report/table.h"

#define SMALLEST_TRACE 65536

struct sunk_chunk {
	uint64_t at, size, calls;
};

struct sink {
	struct trace_files *files;
	uint64_t limit; /* in bytes, or 0 */
	bool keeps_newest, is_full;
	uint64_t end, size; /* of the file; and of what it holds, without holes */
	uint64_t dropped; /* calls */
	struct note counts;
	int error; /* the first errno of a write */

	/* With keeps_newest: the chunks of marks, of which those from "oldest" on are in the file. */
	ARRAY(struct sunk_chunk) chunks;
	size_t oldest;
};

void sink_start(struct sink *sink, struct trace_files *files, uint64_t max_size, uint64_t last);

/* What a chunk of marks should hold at most, in bytes. */
size_t sink_chunk_size(const struct sink *sink);

void sink_add_note(struct sink *sink, struct chunk chunk, const void *body);
void sink_add_marks(struct sink *sink, struct chunk chunk, const void *body, uint64_t calls);

/* The filter's note, which comes first and is written again each time. Its text must not change. */
void sink_set_counts(struct sink *sink, const struct note *note);

/* Closes up the holes, and marks the trace as finished. Returns 0 or -errno. */
int sink_end(struct sink *sink);

#endif
