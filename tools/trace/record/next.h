/* SPDX-License-Identifier: MIT */
/* The C library's own versions of the functions that the recorder wraps. */
#ifndef RECORDER_NEXT_H
#define RECORDER_NEXT_H

#include "bare.h"

enum next {
	NEXT_LONGJMP,
	NEXT_BSD_LONGJMP,
	NEXT_SIGLONGJMP,
	NEXT_CHECKED_LONGJMP,
	NEXT_VFORK,
	NEXT_EXECV,
	NEXT_EXECVE,
	NEXT_EXECVP,
	NEXT_EXECVPE,
	NEXT_FEXECVE,
	NEXT_POSIX_SPAWN,
	NEXT_POSIX_SPAWNP,
	NEXT_SYSTEM,
	NEXT_POPEN,
	NEXT_SYSCALL,
	NEXT_FUNCTIONS
};

extern void *next_functions[NEXT_FUNCTIONS] HIDDEN;

/* Looks up all of these functions. It runs early, because dlsym() is not async-signal-safe. */
void next_init(void);

static inline void *next_function(enum next which)
{
	if (!next_functions[which])
		next_init();
	return next_functions[which];
}

/* The real function that a wrapper hides, cast to the type of "function". */
#define NEXT(which, function) ((__typeof__(&(function)))next_function(which))

#endif
