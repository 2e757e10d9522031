/* SPDX-License-Identifier: MIT */
/* The files that a running process has loaded, each with its plan. */
#ifndef ATTACH_LOADED_H
#define ATTACH_LOADED_H

#include "loader.h"
#include "trace/patch/planner.h"

struct loaded_file {
	struct planned_file *planned;
	uint64_t bias, low, high;
	uint64_t code_offset; /* in the file */
	bool is_shared; /* the code is in a shared mapping, so a patch would change the file */
};

struct loaded_files {
	ARRAY(struct loaded_file) all;
	struct loader_calls calls;
	char allocator[PATH_MAX]; /* the path for can_call_the_loader(), or empty */
};

/*
 * Lists the files in the target's regions, as those were last read. The caller must free
 * "all.items".
 */
void loaded_files_find(struct loaded_files *files, const struct target *target,
		       struct planner *planner);

/* Fills in the module note, which a trace needs to name the file's functions. */
void loaded_file_describe(const struct loaded_file *file, struct note *note);

#endif
