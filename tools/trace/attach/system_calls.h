/* SPDX-License-Identifier: MIT */
/* How ARM64's system calls behave when their thread is stopped. */
#ifndef ATTACH_SYSTEM_CALLS_H
#define ATTACH_SYSTEM_CALLS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/*
 * Whether a stop can make the call fail with EINTR, although no signal handler has run. A call that
 * fails in this way has done nothing.
 */
bool call_fails_at_a_stop(long number);

/* Two groups among the calls that a stop can make fail. */
bool call_is_on_a_socket(long number);
bool call_is_epoll_wait(long number);

/* Whether a stop can make the call return early with part of its work done, as in a short write. */
bool call_returns_a_part(long number, const uint64_t *arguments);

/*
 * Whether programs use the call to wait for work. A call in which an allocator may be waiting for a
 * lock does not count.
 */
bool call_waits_for_work(long number, const uint64_t *arguments);

/*
 * For a relative sleep, whose remaining time the kernel saves for restart_syscall(), returns the
 * address of its timespec. Otherwise returns 0.
 */
uint64_t call_relative_timeout(long number, const uint64_t *arguments);

#endif
