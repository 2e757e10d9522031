/* SPDX-License-Identifier: MIT */
/*
 * Finds the programs and libraries that run without being recorded. A recorded process announces
 * each program that it starts, so even short-lived programs are found. A scan of /proc once a
 * second finds the programs that were started, and the files that were mapped, in some other way.
 */
#ifndef COLLECT_WATCH_H
#define COLLECT_WATCH_H

#include "lib/base/descendants.h"
#include "trace/channel.h"
#include "trace/report/gaps.h"

#define WATCHED_PIDS 32768

struct expected_program;
struct watched_process;
struct unknown_file;

/* Zero the struct, set its first four members, and call watch_start() before the command starts. */
struct watch {
	struct gaps *gaps;
	pid_t root; /* the process that starts the command */
	/* With --function: called for a mapped executable file that the recorder never reported. */
	void (*found_unknown)(void *context, const char *path);
	void *context;

	ARRAY(struct expected_program) expected;
	/*
	 * Indexed by PID modulo WATCHED_PIDS: the ticks at which the recorder last started in a new
	 * program.
	 */
	uint64_t arrived[WATCHED_PIDS];
	ARRAY(struct watched_process) processes;
	/* The PIDs of "processes", as seen in their own PID namespaces. */
	struct map inner_pids;
	struct descendants strangers; /* all other processes, as of the last scan */
	ARRAY(struct unknown_file) unknown;
	struct map known_files; /* the key is a checksum of the path */
	uint64_t looked_at;
	bool any_left; /* set for the last scan if some processes may still be running */
};

void watch_start(struct watch *watch);

/* Takes a MESSAGE_EXEC, a MESSAGE_EXEC_FAILED, a MESSAGE_IMAGE or a MESSAGE_MODULE. */
void watch_take(struct watch *watch, const struct message *message);

/*
 * Checks which of the announced programs have ended, and scans /proc. Unless "last" is set, it does
 * so at most once a second. Returns true after a periodic scan, which updates "inner_pids".
 *
 * Read the channel's messages between this call and watch_judge(), because the recorder may have
 * started in a program just before that program ended.
 */
bool watch_look(struct watch *watch, bool last);

/*
 * Adds a gap for each program or file that is by now certain not to be recorded. With "last", it
 * stops waiting for the undecided files, and frees the watch's memory.
 */
void watch_judge(struct watch *watch, bool last);

#endif
