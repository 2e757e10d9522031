/* SPDX-License-Identifier: MIT */
/*
 * The files of one recording. The marks go to a working file, .NAME.recording, which is renamed to
 * the trace's name at the end. Until then, the file with the trace's name is a placeholder, which
 * directs pmcyc report to the working file. A lock on the working file keeps out a second
 * recording.
 */
#ifndef COLLECT_FILES_H
#define COLLECT_FILES_H

#include <limits.h>

#include "lib/base/error.h"
#include "trace/format.h"

struct trace_files {
	char path[PATH_MAX], working[PATH_MAX + 16], previous[PATH_MAX + 16];
	int working_fd, visible_fd;
	bool had_old;
	struct trace_header visible; /* the placeholder's header, as it was written to "path" */
};

/* Creates the working file and the placeholder. On failure, any old trace stays in place. */
bool files_create(struct trace_files *files, const char *output, const struct trace_header *header,
		  struct error *error);

/*
 * After files_create(), call one of these two. If the command could not start, files_undo() removes
 * the new files and restores the old trace. If it started, files_keep_old() renames the old trace
 * to NAME.old.
 */
void files_undo(struct trace_files *files);
void files_keep_old(const struct trace_files *files);

/*
 * Renames the working file to the trace's name. If someone has tampered with the placeholder, it
 * renames the working file to NAME.rescued instead, and fails.
 */
bool files_finish(struct trace_files *files, struct error *error);

#endif
