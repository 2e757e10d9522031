/* SPDX-License-Identifier: MIT */
/* Whether a thread's seccomp filters let it make the recorder's system calls. */
#ifndef ATTACH_SECCOMP_H
#define ATTACH_SECCOMP_H

#include "tracee.h"

/*
 * Call it under run_as_tracer(). It briefly stops each thread that has a filter, and changes
 * nothing.
 */
bool seccomp_allows_recording(const struct target *target, bool uses_perf, struct error *error);

#endif
