/* SPDX-License-Identifier: MIT */
/*
 * The files of one recording. The recorder maps its file, and a program dies if a
 * mapped file is truncated. So it writes to a working file, .NAME.recording, which
 * takes the trace's name at the end. Until then that name has a placeholder, or what
 * a filter has kept. A lock on the working file keeps a second recording out.
 */
#ifndef COLLECT_FILES_H
#define COLLECT_FILES_H

#include <limits.h>

#include "lib/base/error.h"
#include "trace/format.h"

struct trace_files {
	char path[PATH_MAX], working[PATH_MAX + 16], previous[PATH_MAX + 16];
	int working_fd, visible_fd;
	bool had_old, filtered;
	struct trace_header visible; /* as it was written to "path" */
	struct trace_start *start; /* the working file's, mapped */
};

/* After a failure, nothing has changed. */
bool files_create(struct trace_files *files, const char *output, const struct trace_header *header,
		  char *const *command, struct error *error);

/* One of these two follows: the command could not start; or it did, and the trace that was there becomes FILE.old. */
void files_undo(struct trace_files *files);
void files_keep_old(const struct trace_files *files);

/* Whether someone has emptied, replaced or removed the file at "path". */
bool files_were_tampered_with(const struct trace_files *files);

/* Gives the working file the trace's name, or removes it after a filter. */
bool files_finish(struct trace_files *files, bool tampered, struct error *error);

/* Writes a note at a place. Returns the bytes that it takes, or 0 and sets errno. */
size_t write_note(int fd, uint64_t at, enum chunk_type type, const struct note *note);

/* Likewise a chunk, whose head goes last. */
size_t write_chunk(int fd, uint64_t at, struct chunk chunk, const void *body);

#endif
