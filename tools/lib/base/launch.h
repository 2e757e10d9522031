/* SPDX-License-Identifier: MIT */
/* Running a command with a library of ours in it. */
#ifndef LAUNCH_H
#define LAUNCH_H

#include <limits.h>
#include <stdint.h>
#include <sys/types.h>

#include "error.h"

/* As a shell gives them. */
enum {
	EXIT_CANNOT_RUN = 126,
	EXIT_NOT_FOUND = 127
};

struct preload {
	const char *name; /* of its file */
	const char *start, *end; /* of the copy that the static build carries, or null */
};

/* Sets the environment so that every program from now on loads it, by this path. */
bool launch_preload(const struct preload *library, char path[PATH_MAX], struct error *error);

/* The command's file, as a shell would find it. */
bool launch_find(const char *command, char path[PATH_MAX]);

/* Asks a program's loader which libraries it starts with. */
void launch_list_libraries(const char *loader, const char *program,
			   void (*found)(const char *path));

/* 32 or 64, if the command is a program that cannot load our libraries for that reason; else 0. */
int launch_word_size(const char *command);

/* Returns the process, or -errno. Signals meant to end the command now reach it, and not us. */
pid_t launch(char *const *command);

/* Its exit status, or 128 and its signal; or -1 once now_ns() has reached the time, which may be UINT64_MAX. */
int launch_wait(pid_t child, uint64_t until_ns);

#endif
