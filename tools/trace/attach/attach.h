/* SPDX-License-Identifier: MIT */
/* Recording processes that are already running. Documentation/attaching.md has the steps. */
#ifndef ATTACH_H
#define ATTACH_H

#include "lib/base/launch.h"
#include "trace/collect/collector.h"

struct planner;

/* The longest times for which a process was held up. */
struct hold_up {
	uint64_t pause_ns; /* all threads were stopped, while instructions were changed */
	uint64_t borrowed_ns; /* one thread was borrowed, to call the recorder */
};

struct relative;

/* Zero it, and set the first three fields. */
struct attachment {
	ARRAY(pid_t) pids;
	struct planner *planner;
	bool uses_perf;

	/* Private. */
	struct channel *channel;
	uint64_t channel_inode;
	int channel_fd;
	char recorder_path[64]; /* as /proc shows it */
	ARRAY(struct relative) relatives;
	struct map programs; /* the inodes of the programs that the processes in "pids" run */
	uint64_t looked_at;
	bool all_have_ended; /* atomic */
};

/*
 * attach_survey() finds the functions that match in a process, and attach_is_allowed() checks for
 * anything that forbids attaching. Neither changes the process.
 */
bool attach_survey(struct attachment *attachment, pid_t pid, struct error *error);
bool attach_is_allowed(struct attachment *attachment, pid_t pid, struct error *error);

/* As inbox_create(), for running processes. */
struct channel *attach_create_channel(struct attachment *attachment,
				      const struct pmcyc_clock *clock, struct error *error);

/*
 * Loads the recorder into each process, and patches the process. The collector must be prepared,
 * but not yet running.
 */
bool attach_begin(struct attachment *attachment, const struct preload *recorder,
		  struct collector *collector, struct hold_up *hold_up, struct error *error);

/*
 * Call it from the collector's thread. It reports the libraries and programs that the processes
 * have loaded or started since attaching, and detects when the processes have ended.
 */
void attach_look(struct attachment *attachment, struct collector *collector, bool last);

/* Restores the instructions, also in forked children. Call it even if attach_begin() has failed. */
bool attach_end(struct attachment *attachment, struct hold_up *hold_up, struct error *error);

#endif
