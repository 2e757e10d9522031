/* SPDX-License-Identifier: MIT */
/* Running a command with the recorder in it. */
#ifndef LAUNCH_H
#define LAUNCH_H

#include <sys/types.h>

#include "lib/base/error.h"

/* Sets the environment so that every program from now on records into this file. */
bool launch_prepare(const char *trace_path, struct error *error);

/* Returns the process, or -errno. Signals meant to end the command now reach it, and not us. */
pid_t launch(char *const *command);

/* Its exit status, or 128 and its signal. */
int launch_wait(pid_t child);

#endif
