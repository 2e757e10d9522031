/* SPDX-License-Identifier: MIT */
/* Running a command with one of our libraries preloaded into it. */
#ifndef LAUNCH_H
#define LAUNCH_H

#include <limits.h>
#include <stdint.h>
#include <sys/types.h>

#include "error.h"

/* The exit statuses that a shell gives when it cannot start a command. */
enum {
	EXIT_CANNOT_RUN = 126,
	EXIT_NOT_FOUND = 127
};

struct preload {
	const char *name; /* the library's file name */
	const char *start, *end; /* the copy embedded in the static build of pmcyc, or null */
};

/* Finds a path by which this process and its children can open the library. */
bool launch_name_library(const struct preload *library, char path[PATH_MAX], struct error *error);

/*
 * Sets the environment so that every program started from now on preloads the library. "path"
 * receives the path by which they load it.
 */
bool launch_preload(const struct preload *library, char path[PATH_MAX], struct error *error);

/* Finds the command's file by searching PATH, as a shell would. */
bool launch_find(const char *command, char path[PATH_MAX]);

/*
 * Asks a program's dynamic loader which libraries the program loads at start-up, and calls "found"
 * with the path of each.
 */
void launch_list_libraries(const char *loader, const char *program,
			   void (*found)(const char *path));

/*
 * If the command is a program whose word size differs from ours, so that it cannot load our
 * libraries, returns its word size: 32 or 64. Otherwise returns 0.
 */
int launch_word_size(const char *command);

/*
 * Returns the reason why the program at this path cannot load our libraries, or null if there is
 * none. The reason is a sentence that refers to the program as "it".
 */
const char *launch_obstacle(const char *path);

/*
 * Blocks the signals that ask us to stop, such as SIGINT, so that they stay pending until
 * launch_next_event() receives them. launch() calls this too.
 */
void launch_hold_signals(void);

/*
 * Starts the command, and returns its process ID or -errno. From now on, signals such as SIGTERM do
 * not end this process. The two waiting functions below forward them to the command.
 */
pid_t launch(char *const *command);

/*
 * Waits for the child to end. Returns its exit status, or 128 plus the signal that killed it.
 * Returns -1 if now_ns() reaches "until_ns" first. Pass UINT64_MAX to wait without a limit.
 */
int launch_wait(pid_t child, uint64_t until_ns);

/* What launch_next_event() found. */
struct launch_event {
	pid_t ended; /* a child that has ended, or 0 */
	int status; /* as waitpid() gives it */
	char name[16];
	bool asked_to_stop; /* a signal such as SIGINT or SIGTERM has arrived */
	bool more_have_ended;
};

/*
 * Waits until any child has ended, a signal has arrived, or now_ns() has reached "until_ns".
 * Signals are forwarded to the process "command", unless "command" is 0.
 */
struct launch_event launch_next_event(pid_t command, uint64_t until_ns);

/* Converts a status from waitpid() to the exit status that a shell would give. */
int launch_exit_status(int status);

#endif
