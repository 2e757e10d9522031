// SPDX-License-Identifier: MIT
#include "system_calls.h"

#include <linux/futex.h>
#include <stddef.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <time.h>

/* From Linux 5.11. */
#ifndef SYS_epoll_pwait2
#define SYS_epoll_pwait2 441
#endif

enum {
	FAILS = 1, /* a stop makes the call fail; on a socket, only if that has a time-out */
	WAITS = 2,
	WRITES = 4,
	SOCKET = 8,
	EPOLL = 16
};

static const struct call {
	long number;
	unsigned int traits;
} calls[] = {
	{ SYS_epoll_pwait, FAILS | WAITS | EPOLL },
	{ SYS_epoll_pwait2, FAILS | WAITS | EPOLL },
	{ SYS_io_uring_enter, FAILS | WAITS },
	{ SYS_io_getevents, FAILS | WAITS },
	{ SYS_rt_sigtimedwait, FAILS | WAITS },
	{ SYS_semop, FAILS | WAITS },
	{ SYS_semtimedop, FAILS | WAITS },
	{ SYS_read, FAILS | WAITS | SOCKET },
	{ SYS_readv, FAILS | WAITS | SOCKET },
	{ SYS_recvfrom, FAILS | WAITS | SOCKET },
	{ SYS_recvmsg, FAILS | WAITS | SOCKET },
	{ SYS_recvmmsg, FAILS | WAITS | SOCKET },
	{ SYS_accept, FAILS | WAITS | SOCKET },
	{ SYS_accept4, FAILS | WAITS | SOCKET },
	{ SYS_connect, FAILS | SOCKET },
	{ SYS_write, FAILS | WRITES | SOCKET },
	{ SYS_writev, FAILS | WRITES | SOCKET },
	{ SYS_sendto, FAILS | WRITES | SOCKET },
	{ SYS_sendmsg, FAILS | WRITES | SOCKET },
	{ SYS_sendmmsg, FAILS | WRITES | SOCKET },
	{ SYS_sendfile, FAILS | WRITES | SOCKET },
	{ SYS_splice, WRITES },
	{ SYS_ppoll, WAITS },
	{ SYS_pselect6, WAITS },
	{ SYS_nanosleep, WAITS },
	{ SYS_clock_nanosleep, WAITS },
	{ SYS_restart_syscall, WAITS },
	{ SYS_rt_sigsuspend, WAITS },
	{ SYS_wait4, WAITS },
	{ SYS_waitid, WAITS },
	{ SYS_msgrcv, WAITS },
	{ SYS_mq_timedreceive, WAITS },
};

static const struct call *call_of(long number)
{
	static const struct call other;

	for (size_t i = 0; i < sizeof(calls) / sizeof(*calls); i++) {
		if (calls[i].number == number)
			return &calls[i];
	}
	return &other;
}

bool call_fails_at_a_stop(long number)
{
	return call_of(number)->traits & FAILS;
}

bool call_is_on_a_socket(long number)
{
	return call_of(number)->traits & SOCKET;
}

bool call_is_epoll_wait(long number)
{
	return call_of(number)->traits & EPOLL;
}

bool call_returns_a_part(long number, const uint64_t *arguments)
{
	return call_of(number)->traits & WRITES ||
	       (number == SYS_recvfrom && arguments[3] & MSG_WAITALL) ||
	       (number == SYS_recvmsg && arguments[2] & MSG_WAITALL);
}

/*
 * glibc waits for a condition variable, a semaphore or a thread with FUTEX_WAIT_BITSET. It waits
 * for a lock with FUTEX_WAIT, which therefore does not count.
 */
bool call_waits_for_work(long number, const uint64_t *arguments)
{
	return call_of(number)->traits & WAITS ||
	       (number == SYS_futex && ((int)arguments[1] & FUTEX_CMD_MASK) == FUTEX_WAIT_BITSET);
}

uint64_t call_relative_timeout(long number, const uint64_t *arguments)
{
	if (number == SYS_clock_nanosleep)
		return arguments[1] & TIMER_ABSTIME ? 0 : arguments[2];
	return number == SYS_nanosleep ? arguments[0] : 0;
}
