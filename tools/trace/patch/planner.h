/* SPDX-License-Identifier: MIT */
/* Which functions the patterns of --function match in each file, and the plans that patch them. */
#ifndef PATCH_PLANNER_H
#define PATCH_PLANNER_H

#include "lib/events/nearest.h"
#include "safety.h"
#include "trace/collect/files.h"

struct pattern {
	const char *text; /* as typed: GLOB or GLOB@FILE */
	char *glob;
	const char *file; /* or null */
	bool matched, file_seen;
	struct nearest nearest; /* of the names in such files */
};

struct match {
	uint64_t address;
	char *name;
	enum refusal refusal;
};

struct planned_file {
	char *path, *build_id;
	uint64_t code_check;
	ARRAY(struct match) matches; /* by address */
	struct plan *plan;
	uint64_t place; /* of the plan in the trace, once it is there */
	char *interpreter; /* or null */
	bool is_arm64, was_loaded;
	bool loads_more; /* it calls dlopen(), or runs other programs */
};

/* Zero it, and add patterns. */
struct planner {
	ARRAY(struct pattern) patterns;
	ARRAY(const char *) left_out; /* globs of names that are not to be patched */
	ARRAY(struct planned_file *) files;
	const struct trace_files *trace;
};

/* Returns what is wrong with it, or null. */
const char *planner_add_pattern(struct planner *planner, const char *text);

/* Looks at a file once. With a null build ID, any file at the path will do. */
struct planned_file *planner_file(struct planner *planner, const struct binary *binary);

/* For struct helper. Set "trace" first. */
uint64_t planner_answer(void *context, uint64_t message, struct note *note);

#endif
