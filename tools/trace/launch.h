/* SPDX-License-Identifier: MIT */
/* Running a command with the recorder in it. */
#ifndef LAUNCH_H
#define LAUNCH_H

#include <limits.h>
#include <sys/types.h>

#include "lib/base/error.h"

/* Sets the environment so that every program from now on records into the working file, under either name. */
bool launch_prepare(const char *working_path, const char *trace_path, struct error *error);

/* The command's file, as a shell would find it. */
bool launch_find(const char *command, char path[PATH_MAX]);

/* Asks a program's loader which libraries it starts with. */
void launch_list_libraries(const char *loader, const char *program,
			   void (*found)(const char *path));

/* 32 or 64, if the command is a program that cannot load our recorder for that reason; else 0. */
int launch_word_size(const char *command);

/* Returns the process, or -errno. Signals meant to end the command now reach it, and not us. */
pid_t launch(char *const *command);

/* Its exit status, or 128 and its signal. */
int launch_wait(pid_t child);

#endif
