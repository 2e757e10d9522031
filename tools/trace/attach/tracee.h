/* SPDX-License-Identifier: MIT */
/*
 * Stopping a thread with ptrace, and letting it go again, so that it does not notice.
 *
 * Every step leaves the thread in a state from which it continues correctly if we are killed. For
 * that reason we wait with WNOWAIT, and never consume a stop: if the thread has stopped to take a
 * signal, the kernel still delivers that signal after our death.
 */
#ifndef ATTACH_TRACEE_H
#define ATTACH_TRACEE_H

#include <sys/ptrace.h>
#include <sys/user.h>

#include "sightings.h"

#define INSTRUCTION_BYTES 4
#define SVC_0 0xd4000001U

/* Set the first two fields, and zero the rest. */
struct tracee {
	const struct target *target;
	pid_t id;
	bool was_asleep; /* the thread was in a system call just before it was asked to stop */
	uint64_t asked_at; /* when it was asked to stop, by now_ns() */
	bool is_seized, is_stopped;
	int status; /* the si_status of its current stop */
	/* The registers to resume with, as tracee_settle() left them. */
	struct user_regs_struct registers;
	bool was_rewound; /* our stop made its system call fail, and we set it up to restart */
};

/*
 * Asks the thread to stop. From then on it runs none of its own code, unless it is already on a
 * CPU. Returns 0 or -errno. -EBUSY means that the thread was left alone, because it sleeps in a
 * call, such as a long write, that a stop would cut short.
 */
int tracee_interrupt(struct tracee *tracee);

/*
 * Waits for the thread's next stop. Returns 0, -ETIMEDOUT once now_ns() reaches "until_ns", or
 * -ESRCH if the thread has ended.
 */
int tracee_wait(struct tracee *tracee, uint64_t until_ns);

/*
 * Call it after the thread's first stop. It reads the registers, and undoes the EINTR that the stop
 * may have caused.
 */
void tracee_settle(struct tracee *tracee);

/*
 * Calls tracee_interrupt(), tracee_wait() and tracee_settle(). Call tracee_release() afterwards,
 * even if this fails.
 */
int tracee_stop(struct tracee *tracee);

/*
 * Writes to the process's code through a thread that is stopped. target_write() cannot be used for
 * code, because some kernels do not let /proc/PID/mem override a mapping's protection.
 */
bool tracee_write_code(const struct tracee *tracee, uint64_t address, const void *data,
		       size_t size);

/* The signal whose delivery has stopped the thread, or 0. */
int tracee_signal(const struct tracee *tracee);

/*
 * Whether one of the program's signal handlers is about to run in the thread, given that its signal
 * mask is "blocked".
 */
bool tracee_has_handler_due(const struct tracee *tracee, uint64_t blocked);

void tracee_release(struct tracee *tracee);

/*
 * These read and write a register set, by its NT_ number. tracee_get() returns how many bytes it
 * has read, or 0.
 */
size_t tracee_get(const struct tracee *tracee, long set, void *data, size_t size);
bool tracee_set(const struct tracee *tracee, long set, const void *data, size_t size);

uint64_t tracee_blocked(const struct tracee *tracee);
bool tracee_block(const struct tracee *tracee, uint64_t signals);

/* Calls ptrace() on the thread, with integer arguments. */
long tracee_request(const struct tracee *tracee, long request, uintptr_t address, uintptr_t data);

/* Whether the instruction at this address is a system call. */
bool is_system_call_at(const struct target *target, uint64_t address);

/*
 * Runs a job that uses ptrace in a thread of its own. When that thread exits, the kernel detaches
 * any tracee that never stopped, which PTRACE_DETACH cannot do.
 */
void run_as_tracer(void *(*job)(void *), void *data);

#endif
