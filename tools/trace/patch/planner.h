/* SPDX-License-Identifier: MIT */
/* Which functions the patterns of --function match in each file, and the plans that patch them. */
#ifndef PATCH_PLANNER_H
#define PATCH_PLANNER_H

#include "lib/events/nearest.h"
#include "safety.h"
#include "trace/channel.h"

struct pattern {
	const char *text; /* as typed: GLOB or GLOB@FILE */
	char *glob;
	const char *file; /* or null */
	bool matched, file_seen;
	struct nearest nearest; /* the closest names in the files that the pattern applies to */
};

struct match {
	uint64_t address;
	char *name;
	enum refusal refusal;
	const char *shortfall; /* why some of its calls do not come to this address, or null */
};

/* Functions that attaching needs to find. */
enum landmark {
	LANDMARK_DLOPEN,
	LANDMARK_OLD_DLOPEN, /* before glibc 2.34, a program may have only this one */
	LANDMARK_DLERROR,
	LANDMARK_ERRNO,
	LANDMARK_MALLOC,
	LANDMARKS
};

struct planned_file {
	char *path, *build_id;
	uint64_t code_check;
	ARRAY(struct match) matches; /* sorted by address */
	uint64_t landmarks[LANDMARKS]; /* their addresses in the file, or 0 */
	struct plan *plan;
	uint32_t place; /* the plan's offset in the channel, or 0 until it is there */
	char *link; /* a name by which the file was loaded, if a pattern needs that name; or null */
	char *interpreter; /* or null */
	bool is_arm64, was_loaded;
	bool is_unreadable; /* a pattern applies to the file, but the file cannot be read */
	bool loads_more; /* the file may load libraries, or run other programs */
};

/* Zero it, and add patterns. */
struct planner {
	ARRAY(struct pattern) patterns;
	ARRAY(const char *) left_out; /* globs of names that are not to be patched */
	ARRAY(struct planned_file *) files;
	bool attaches; /* the processes are already running */

	/* For the recording. */
	struct channel *channel;
	struct gaps *gaps;
	uint32_t plan_bytes; /* how many bytes of the channel's "plans" are in use */
};

/* Returns null, or a message that says what is wrong with the pattern. */
const char *planner_add_pattern(struct planner *planner, const char *text);

/*
 * Returns the file's matches and plan, which are computed once and then cached. If the build ID is
 * null, any file at the path is accepted. "link" is the name by which the file was loaded, before
 * symlinks were resolved.
 */
struct planned_file *planner_file(struct planner *planner, const struct binary *binary,
				  const char *link);

/*
 * Marks a file as loaded: notes what cannot be recorded in it as gaps, and puts its plan into the
 * channel.
 */
void planner_load(struct planner *planner, struct planned_file *file);

/* Refuses all of a file's functions, unless the file is already marked as loaded. */
void planner_refuse_unloaded(struct planner *planner, struct planned_file *file, enum refusal why);

/* The callbacks of struct patcher. Set the planner's "channel" and "gaps" first. */
uint32_t planner_answer(void *context, const struct message *message, const char *path);
void planner_take_refusal(void *context, uint64_t origin, uint64_t refusal);
void planner_take_unknown(void *context, const char *path);

#endif
