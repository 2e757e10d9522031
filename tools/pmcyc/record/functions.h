/* SPDX-License-Identifier: MIT */
/* What pmcyc record does for --function before and after the command runs. */
#ifndef RECORD_FUNCTIONS_H
#define RECORD_FUNCTIONS_H

#include "trace/collect/collector.h"

#ifdef WITHOUT_REPORT
#define functions_add(pattern) \
	fail("--function needs the names of functions, and this pmcyc was built without libdw")
#define functions_check(command, list) ((void)0)
#define functions_patcher(channel, gaps) NULL
#define functions_conclude() true
#else

/* Each of these exits on an error. */
void functions_add(const char *pattern);
void functions_leave_out(const char *glob);

/*
 * Matches the patterns against the command's program and its libraries. With "list", it prints the
 * matches and exits.
 */
void functions_check(const char *command, bool list);

/*
 * These two are for running processes. Have the planner read the processes' files first, and then
 * call functions_check_running(). With "list", it prints the matches and exits.
 */
struct planner *functions_planner(void);
void functions_check_running(bool list);

/*
 * Returns the callbacks that plan the patches during the recording. They add a gap for each
 * function that cannot be patched.
 */
const struct patcher *functions_patcher(struct channel *channel, struct gaps *gaps);

/*
 * Returns false if every matching function was refused. It also returns false, and prints a
 * message, if a pattern matched nothing.
 */
bool functions_conclude(void);

#endif

#endif
