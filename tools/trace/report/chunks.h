/* SPDX-License-Identifier: MIT */
/* Reads a trace file as a sequence of chunks, some of which may be truncated or damaged. */
#ifndef REPORT_CHUNKS_H
#define REPORT_CHUNKS_H

#include "lib/base/error.h"
#include "trace/format.h"

struct trace_file {
	int fd;
	uint64_t size;
	struct trace_header header;

	struct chunk chunk; /* the head of the current chunk */
	/* The current chunk's offset, and the offset where the search for the next one starts. */
	uint64_t at, next;
	void *body; /* the current chunk's body, after chunk_load() */
	uint64_t stray_bytes; /* the non-zero bytes found between chunks since chunks_rewind() */
};

/*
 * Writes the path of the hidden file .NAME.ENDING beside a trace to "working". The symbolic links
 * in the trace's "path" must already be resolved.
 */
void working_path_of(const char *path, const char *ending, char *working, size_t size);

/*
 * Opens the trace at "path", or its working file if the trace is still a placeholder. Returns a
 * descriptor, or -1 with errno set.
 */
int trace_descriptor_at(const char *path);

/* Checks the header, and takes ownership of "fd". Call trace_close() even after a failure. */
bool trace_open(struct trace_file *file, int fd, struct error *error);
void trace_close(struct trace_file *file);

void chunks_rewind(struct trace_file *file);
bool chunk_next(struct trace_file *file);

/* Makes the chunk at exactly this offset the current one. Returns false if none starts there. */
bool chunk_at(struct trace_file *file, uint64_t at);

/*
 * Lists the offsets of the chunks of events or kept marks, and returns their number. The caller
 * frees the list. The chunks are in file order, except that a chunk never comes before an earlier
 * chunk of its stream. That matters where a place in the file was reused, and its earlier contents
 * were copied further on.
 */
size_t chunks_in_order(struct trace_file *file, uint64_t **offsets);

/*
 * Reads the current chunk's body, and returns how many of its bytes can be trusted. That is all of
 * them, or 0 if the body is damaged. Of a truncated chunk of events, it is the part that remains.
 */
size_t chunk_load(struct trace_file *file);

/* Returns the likely reason why a trace has no marks, and the remedy. */
const char *why_no_marks(bool recorder_was_loaded);

/* Returns a description of the "error" field of a trace's header. */
const char *why_lost(uint32_t error);

#endif
