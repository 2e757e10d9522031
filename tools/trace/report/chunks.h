/* SPDX-License-Identifier: MIT */
/* A trace file as a row of chunks, of which some may be cut or damaged. */
#ifndef REPORT_CHUNKS_H
#define REPORT_CHUNKS_H

#include "lib/base/error.h"
#include "trace/format.h"

struct trace_file {
	int fd;
	uint64_t size;
	struct trace_header header;

	struct chunk chunk; /* the current one ... */
	bool in_transit; /* it is full or claimed, and will be copied */
	uint64_t at, next; /* ... where it is, and where to look for another */
	void *body; /* after chunk_load() */
	uint64_t stray_bytes; /* between chunks, and not zero, in this pass */
};

/* The working file of the trace at this path, which must be resolved. */
void working_path_of(const char *path, const char *ending, char *working, size_t size);

/* A descriptor of the trace at a path, or of its working file while it is a placeholder. */
int trace_descriptor_at(const char *path);

/* Takes over the descriptor. Close the trace either way. */
bool trace_open(struct trace_file *file, int fd, struct error *error);
void trace_close(struct trace_file *file);

void chunks_rewind(struct trace_file *file);
bool chunk_next(struct trace_file *file);

/* Makes the chunk at this very place the current one, if there is one. */
bool chunk_at(struct trace_file *file, uint64_t at);

/*
 * Where the chunks of events are, for the caller to free: in the file's order,
 * but one that was used again waits for the copies made of it. Returns how many.
 */
size_t chunks_in_order(struct trace_file *file, uint64_t **offsets);

/* Returns how much of the body can be trusted: all, what there is before a cut, or nothing. */
size_t chunk_load(struct trace_file *file);

/*
 * Gives each chunk of a process that has ended its checksum, and marks the
 * trace as finished. Returns whether it holds any events.
 */
bool trace_seal(struct trace_file *file);

/* Why a trace can be without marks, with the fix. */
const char *why_no_marks(bool recorder_was_loaded);

/* The header's error, in words. */
const char *why_lost(uint32_t error);

#endif
