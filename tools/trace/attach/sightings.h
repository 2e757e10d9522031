/* SPDX-License-Identifier: MIT */
/*
 * A sighting is a record of the system call in which a thread was seen to sleep. When our ptrace
 * stop makes a call fail with EINTR, we have to restart that call. But on ARM64 the result has
 * overwritten the first argument in x0, and ptrace cannot recover it. So the arguments are read
 * from /proc before the stop.
 *
 * Putting the call's number back after the stop would make /proc show the kernel's copy of x0. That
 * is no way out: newer kernels overwrite their copy when a tracer sets the number.
 */
#ifndef ATTACH_SIGHTINGS_H
#define ATTACH_SIGHTINGS_H

#include <sys/user.h>

#include "target.h"

/*
 * The contents of /proc/PID/task/TID/syscall. "number" is -1 unless the thread is asleep in a
 * system call.
 */
struct sleeping_call {
	long number;
	uint64_t arguments[6], sp, pc;
	uint64_t seen_at; /* by now_ns() */
	uint64_t sleeps; /* for a thread that uses sockets: how often it had slept by then */
	uint64_t moved_at; /* when its call was last seen with a new first argument, or 0 */
};

/*
 * Reads a thread's current system call without disturbing the thread. The call is remembered if a
 * stop would make it fail.
 */
struct sleeping_call sighting_take(pid_t pid, pid_t thread);

/*
 * Calls sighting_take() for all threads. It retries for a few ms, until each thread has been seen
 * asleep. A thread that waits on a socket is watched for all of that time, to find out whether it
 * moves between sockets.
 */
void sightings_collect(pid_t pid);

/*
 * Whether the thread's last remembered call was on a socket. Its next call may be on another
 * socket, so that sighting soon goes stale.
 */
bool sighted_on_a_socket(pid_t thread);

/*
 * Recovers the first argument of a system call that our stop has made fail. "stopped_at" is when
 * the thread was asked to stop. Returns false if the argument is not known.
 */
bool sighted_argument(pid_t pid, pid_t thread, const struct user_regs_struct *registers,
		      uint64_t stopped_at, uint64_t *argument);

#endif
