// SPDX-License-Identifier: MIT
#include "tracee.h"

#include <elf.h>
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/base/now.h"
#include "system_calls.h"

#define STOP_NS (200 * NS_PER_MS)

/*
 * A thread that uses sockets is given this long to fall asleep, because /proc shows the arguments
 * of its system call only while it sleeps.
 */
#define FALL_ASLEEP_NS (2 * NS_PER_MS)

/* A signal frame lies within this many bytes below the stack pointer of the interrupted code. */
#define FRAME_REACH 16384

long tracee_request(const struct tracee *tracee, long request, uintptr_t address, uintptr_t data)
{
	return syscall(SYS_ptrace, request, tracee->id, address, data);
}

size_t tracee_get(const struct tracee *tracee, long set, void *data, size_t size)
{
	struct iovec vector = { data, size };

	return tracee_request(tracee, PTRACE_GETREGSET, (uintptr_t)set, (uintptr_t)&vector) ?
		       0 :
		       vector.iov_len;
}

bool tracee_set(const struct tracee *tracee, long set, const void *data, size_t size)
{
	struct iovec vector = { (void *)data, size };

	return !tracee_request(tracee, PTRACE_SETREGSET, (uintptr_t)set, (uintptr_t)&vector);
}

uint64_t tracee_blocked(const struct tracee *tracee)
{
	uint64_t signals = 0;

	tracee_request(tracee, PTRACE_GETSIGMASK, sizeof(signals), (uintptr_t)&signals);
	return signals;
}

bool tracee_block(const struct tracee *tracee, uint64_t signals)
{
	return !tracee_request(tracee, PTRACE_SETSIGMASK, sizeof(signals), (uintptr_t)&signals);
}

/* ptrace writes whole words. The bytes of a word that are outside the range keep their values. */
bool tracee_write_code(const struct tracee *tracee, uint64_t address, const void *data, size_t size)
{
	const uint64_t end = address + size;

	for (uint64_t at = address - address % sizeof(at); at < end; at += sizeof(at)) {
		const uint64_t from = MAX(at, address), until = MIN(at + sizeof(at), end);
		uint64_t word = 0;

		if (until - from < sizeof(word) &&
		    !target_read(tracee->target, at, &word, sizeof(word)))
			return false;
		memcpy((char *)&word + (from - at), (const char *)data + (from - address),
		       until - from);
		if (tracee_request(tracee, PTRACE_POKETEXT, at, word))
			return false;
	}
	return true;
}

bool is_system_call_at(const struct target *target, uint64_t address)
{
	uint32_t word;

	return target_read(target, address, &word, sizeof(word)) && word == SVC_0;
}

static int ask_to_stop(const struct tracee *tracee)
{
	return tracee_request(tracee, PTRACE_INTERRUPT, 0, 0) ? -errno : 0;
}

/*
 * The kernel wakes the thread while we hold its signal lock. With PREEMPT_RT, a thread that then
 * preempts us sleeps on that lock, and sighted_argument() takes this sleep for a new system call.
 * So ask at the highest priority, if we may have it.
 */
static int ask_to_stop_unpreempted(const struct tracee *tracee)
{
	const struct sched_param highest = { sched_get_priority_max(SCHED_FIFO) };
	const int policy = sched_getscheduler(0);
	struct sched_param usual;
	const bool raised =
		!sched_getparam(0, &usual) && !sched_setscheduler(0, SCHED_FIFO, &highest);
	const int err = ask_to_stop(tracee);

	if (raised)
		sched_setscheduler(0, policy, &usual);
	return err;
}

int tracee_interrupt(struct tracee *tracee)
{
	const uint64_t until = now_ns() + (sighted_on_a_socket(tracee->id) ? FALL_ASLEEP_NS : 0);
	struct sleeping_call call;

	while ((call = sighting_take(tracee->target->pid, tracee->id)).number < 0 &&
	       now_ns() < until)
		usleep(1);
	tracee->was_asleep = call.number >= 0;
	if (call_returns_a_part(call.number, call.arguments))
		return -EBUSY;
	if (tracee_request(tracee, PTRACE_SEIZE, 0, PTRACE_O_TRACESYSGOOD))
		return -errno;
	tracee->is_seized = true;
	tracee->asked_at = now_ns();
	return call_is_on_a_socket(call.number) ? ask_to_stop_unpreempted(tracee) :
						  ask_to_stop(tracee);
}

int tracee_wait(struct tracee *tracee, uint64_t until_ns)
{
	sigset_t child;

	sigemptyset(&child);
	sigaddset(&child, SIGCHLD);
	for (tracee->is_stopped = false;;) {
		siginfo_t info = { 0 };

		if (waitid(P_PID, (id_t)tracee->id, &info,
			   WSTOPPED | WEXITED | WNOWAIT | WNOHANG | __WALL))
			return -ESRCH;
		if (info.si_pid && info.si_code != CLD_TRAPPED) {
			/* Reap it, as its real parent is notified only after the tracer has. */
			waitid(P_PID, (id_t)tracee->id, &info, WEXITED | WNOHANG | __WALL);
			return -ESRCH;
		}
		tracee->status = info.si_status;
		tracee->is_stopped = info.si_pid;
		if (tracee->is_stopped || now_ns() >= until_ns)
			return tracee->is_stopped ? 0 : -ETIMEDOUT;
		sigtimedwait(&child, NULL, &(struct timespec){ 0, NS_PER_MS });
	}
}

int tracee_signal(const struct tracee *tracee)
{
	return tracee->status < NSIG ? tracee->status : 0;
}

static uint64_t signal_bit(int signal)
{
	return signal > 0 && signal <= 64 ? UINT64_C(1) << (signal - 1) : 0;
}

/*
 * A traced thread is woken even by signals that it ignores. So only the signals that have a
 * handler, which SigCgt lists, count here.
 */
bool tracee_has_handler_due(const struct tracee *tracee, uint64_t blocked)
{
	uint64_t due = signal_bit(tracee_signal(tracee));

	for (uint32_t flags = 0; flags <= PTRACE_PEEKSIGINFO_SHARED; flags++) {
		siginfo_t queued[64];
		const struct __ptrace_peeksiginfo_args which = { 0, flags, 64 };
		const long count = tracee_request(tracee, PTRACE_PEEKSIGINFO, (uintptr_t)&which,
						  (uintptr_t)queued);

		for (long i = 0; i < count; i++)
			due |= signal_bit(queued[i].si_signo) & ~blocked;
	}
	return due && due & status_number(tracee->id, "SigCgt", 16);
}

/*
 * If the thread has just returned from a signal handler, its EINTR came from that signal and not
 * from our stop. The handler's signal frame is then still below the stack pointer, and holds the
 * thread's current sp and pc. But an earlier handler leaves such a frame too.
 */
static bool may_have_left_a_handler(const struct tracee *tracee)
{
	const struct user_regs_struct *r = &tracee->registers;
	const struct region *stack = region_at(tracee->target, r->sp);
	const uint64_t place[2] = { r->sp, r->pc };
	const size_t size =
		stack && r->sp - stack->from < FRAME_REACH ? r->sp - stack->from : FRAME_REACH;
	char below[FRAME_REACH];

	/*
	 * While the temporary signal mask of a call such as epoll_pwait() is in force, no handler has
	 * run. /proc shows that mask, and ptrace shows the thread's own.
	 */
	if (status_number(tracee->id, "SigBlk", 16) != tracee_blocked(tracee))
		return false;
	return !tracee->was_asleep && target_read(tracee->target, r->sp - size, below, size) &&
	       memmem(below, size, place, sizeof(place));
}

/*
 * The kernel restarts most system calls after a stop, but some, such as epoll_wait(), fail with
 * EINTR. For those, this function rewinds the thread so that it makes the call again.
 */
void tracee_settle(struct tracee *tracee)
{
	struct user_regs_struct *r = &tracee->registers;
	uint64_t argument, blocked;

	tracee_get(tracee, NT_PRSTATUS, r, sizeof(*r));
	if (r->regs[0] != (uint64_t)-EINTR || !call_fails_at_a_stop((long)r->regs[8]) ||
	    !is_system_call_at(tracee->target, r->pc - INSTRUCTION_BYTES))
		return;
	blocked = tracee_blocked(tracee);
	if (tracee_has_handler_due(tracee, blocked) || may_have_left_a_handler(tracee) ||
	    !sighted_argument(tracee->target->pid, tracee->id, r, tracee->asked_at, &argument))
		return;
	r->regs[0] = argument;
	r->pc -= INSTRUCTION_BYTES;
	tracee->was_rewound = tracee_set(tracee, NT_PRSTATUS, r, sizeof(*r));
	/*
	 * epoll_pwait() may have set a temporary signal mask. Restore the thread's own mask, so
	 * that the signals which the call unblocks stay pending until it is made again.
	 */
	tracee_block(tracee, blocked);
}

int tracee_stop(struct tracee *tracee)
{
	const int err = tracee_interrupt(tracee) ?: tracee_wait(tracee, now_ns() + STOP_NS);

	if (!err)
		tracee_settle(tracee);
	return err;
}

void tracee_release(struct tracee *tracee)
{
	struct user_regs_struct failed = tracee->registers;

	if (tracee->is_seized && !tracee->is_stopped && !tracee_wait(tracee, 0))
		tracee_settle(tracee);
	if (!tracee->is_stopped)
		return;
	/*
	 * A signal that arrived during the stop would have interrupted the system call, and the
	 * program may rely on that. So undo the rewind, and let the call fail with EINTR.
	 */
	if (tracee->was_rewound && failed.pc &&
	    tracee_has_handler_due(tracee, tracee_blocked(tracee))) {
		failed.regs[0] = (uint64_t)-EINTR;
		failed.pc += INSTRUCTION_BYTES;
		tracee_set(tracee, NT_PRSTATUS, &failed, sizeof(failed));
	}
	tracee_request(tracee, PTRACE_DETACH, 0, (uintptr_t)tracee_signal(tracee));
	tracee->is_seized = tracee->is_stopped = false;
}

void run_as_tracer(void *(*job)(void *), void *data)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, job, data))
		out_of_memory();
	pthread_join(thread, NULL);
}
