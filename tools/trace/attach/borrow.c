// SPDX-License-Identifier: MIT
#include "borrow.h"

#include <elf.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include "lib/base/now.h"
#include "safe_point.h"
#include "system_calls.h"

#define SEARCH_NS (5 * NS_PER_S)
#define CALL_NS (10 * NS_PER_S)

/*
 * For this many rounds, only threads that sleep in a system call are tried, because borrowing one
 * of those delays no work.
 */
#define ROUNDS_OF_SLEEPERS 30
#define ROUND_PAUSE_US 300

#define SYSTEM_CALL_STOP (SIGTRAP | 0x80)
#define MOV_X8_SIGRETURN (0xd2800008U | SYS_rt_sigreturn << 5)
#define BRANCH_TYPE_BITS 0xc00 /* in PSTATE */

/*
 * The signals that stay unblocked in a borrowed thread: those of faults, and glibc's two internal
 * signals. If those two were blocked, a setuid() in another thread would wait for the borrowed
 * thread while holding a lock.
 */
#define NEVER_BLOCKED \
	(1U << (SIGSEGV - 1) | 1U << (SIGBUS - 1) | 1U << (SIGSYS - 1) | UINT64_C(3) << 31)

struct signal_frame {
	siginfo_t unused;
	ucontext_t context;
};

static uint64_t find_sigreturn(const struct target *target)
{
	const struct region *vdso = region_named(target, "[vdso]");
	const uint32_t wanted[2] = { MOV_X8_SIGRETURN, SVC_0 };
	char code[4096];

	for (uint64_t page = vdso ? vdso->from : 0; vdso && page < vdso->to; page += sizeof(code)) {
		const char *found = target_read(target, page, code, sizeof(code)) ?
					    memmem(code, sizeof(code), wanted, sizeof(wanted)) :
					    NULL;

		if (found)
			return page + (uint64_t)(found - code);
	}
	return 0;
}

/*
 * Adds the SVE registers to the signal frame, which has the same layout for them as ptrace has.
 * Returns false if they do not fit.
 */
static bool add_sve_record(const struct tracee *tracee, unsigned char *records, size_t room)
{
	struct {
		uint32_t size, max_size;
		uint16_t length, max_length, flags, reserved;
		unsigned char registers[sizeof(mcontext_t)];
	} sve;
	struct sve_context record = { 0 };

	if (!tracee_get(tracee, NT_ARM_SVE, &sve, sizeof(sve)) || !(sve.flags & 1))
		return true;
	record.head =
		(struct _aarch64_ctx){ SVE_MAGIC,
				       (SVE_SIG_CONTEXT_SIZE(sve.length / 16) + 15) / 16 * 16 };
	record.vl = sve.length;
	if (record.head.size + sizeof(record.head) > room)
		return false;
	memcpy(records, &record, sizeof(record));
	memcpy(records + sizeof(record), sve.registers, record.head.size - sizeof(record));
	return true;
}

static bool write_frame(struct borrowed *thread)
{
	const struct user_regs_struct *r = &thread->tracee.registers;
	/*
	 * These flags are invalid together, so rt_sigreturn leaves the alternate signal stack as it
	 * is.
	 */
	struct signal_frame frame = { .context.uc_stack.ss_flags = SS_ONSTACK | SS_DISABLE };
	mcontext_t *machine = &frame.context.uc_mcontext;
	struct fpsimd_context vectors = { .head = { FPSIMD_MAGIC, sizeof(vectors) } };

	thread->blocked = tracee_blocked(&thread->tracee);
	memcpy(&frame.context.uc_sigmask, &thread->blocked, sizeof(thread->blocked));
	memcpy(machine->regs, r->regs, sizeof(machine->regs));
	machine->sp = r->sp;
	machine->pc = r->pc;
	machine->pstate = r->pstate;
	if (!tracee_get(&thread->tracee, NT_PRFPREG, &thread->vectors, sizeof(thread->vectors)))
		return false;
	vectors.fpsr = thread->vectors.fpsr;
	vectors.fpcr = thread->vectors.fpcr;
	memcpy(vectors.vregs, thread->vectors.vregs, sizeof(vectors.vregs));
	memcpy(machine->__reserved, &vectors, sizeof(vectors));

	thread->scratch = (r->sp - SCRATCH_BYTES) / 16 * 16;
	thread->frame = thread->scratch - sizeof(frame);
	return add_sve_record(&thread->tracee, machine->__reserved + sizeof(vectors),
			      sizeof(machine->__reserved) - sizeof(vectors)) &&
	       target_write(thread->tracee.target, thread->frame, &frame, sizeof(frame));
}

/* Returns registers that "park" the thread: with them, it goes straight to rt_sigreturn. */
static struct user_regs_struct parked(const struct borrowed *thread)
{
	struct user_regs_struct r = thread->tracee.registers;

	r.pc = r.regs[30] = thread->sigreturn;
	r.sp = thread->frame;
	r.pstate &= ~(uint64_t)BRANCH_TYPE_BITS;
	return r;
}

/*
 * Lets the thread run until it stops with this status. Signals that cannot be blocked are delivered
 * to it on the way.
 */
static bool run_until(struct borrowed *thread, long request, int status, uint64_t until_ns)
{
	do {
		if (!thread->err && tracee_request(&thread->tracee, request, 0,
						   (uintptr_t)tracee_signal(&thread->tracee)))
			thread->err = -ESRCH;
		thread->err = thread->err ?: tracee_wait(&thread->tracee, until_ns);
	} while (!thread->err && thread->tracee.status != status);
	return !thread->err;
}

/* Lets the thread run until it enters the rt_sigreturn for our signal frame. Returns its x0. */
static uint64_t run_to_the_end(struct borrowed *thread)
{
	const uint64_t until = now_ns() + CALL_NS;
	struct user_regs_struct r = { 0 };

	while (run_until(thread, PTRACE_SYSCALL, SYSTEM_CALL_STOP, until)) {
		tracee_get(&thread->tracee, NT_PRSTATUS, &r, sizeof(r));
		/* At a system call stop, the kernel reports x7 as 0 on entry and as 1 on exit. */
		if (!r.regs[7] && r.sp == thread->frame &&
		    r.pc == thread->sigreturn + 2 * INSTRUCTION_BYTES)
			return r.regs[0];
	}
	return 0;
}

/*
 * The thread is stopped at the entry of our rt_sigreturn. Makes it run this system call instead, or
 * no call if "number" is -1. The thread is then parked again.
 */
static void replace_call(struct borrowed *thread, int number, const uint64_t arguments[6])
{
	struct user_regs_struct r = parked(thread);

	memcpy(r.regs, arguments, 6 * sizeof(*arguments));
	if (!thread->err &&
	    (!tracee_set(&thread->tracee, NT_PRSTATUS, &r, sizeof(r)) ||
	     !tracee_set(&thread->tracee, NT_ARM_SYSTEM_CALL, &number, sizeof(number))))
		thread->err = -ESRCH;
}

long borrowed_system_call(struct borrowed *thread, long number, const uint64_t arguments[6])
{
	long result;

	replace_call(thread, (int)number, arguments);
	result = (long)run_to_the_end(thread);
	return thread->err ?: result;
}

uint64_t borrowed_call(struct borrowed *thread, uint64_t function, uint64_t first, uint64_t second)
{
	struct user_regs_struct r = parked(thread);

	replace_call(thread, -1, (const uint64_t[6]){ 0 });
	r.pc = function;
	r.regs[0] = first;
	r.regs[1] = second;
	if (!thread->err)
		tracee_set(&thread->tracee, NT_PRSTATUS, &r, sizeof(r));
	return run_to_the_end(thread);
}

static int try_thread(struct borrowed *thread, bool for_loader, const char *allocator)
{
	struct tracee *tracee = &thread->tracee;
	struct user_regs_struct r;
	int err;

	thread->since = now_ns();
	err = tracee_stop(tracee);
	if (err || !can_be_borrowed(tracee) ||
	    (for_loader && !can_call_the_loader(tracee, allocator)) || !write_frame(thread)) {
		tracee_release(tracee);
		return err == -EPERM && thread_state(tracee->id) > 0 &&
				       !strchr("ZX", thread_state(tracee->id)) ?
			       err :
			       -EAGAIN;
	}
	r = parked(thread);
	tracee_set(tracee, NT_PRSTATUS, &r, sizeof(r));
	tracee_block(tracee, thread->blocked | ~NEVER_BLOCKED);
	run_to_the_end(thread);
	return thread->err;
}

int borrow_thread(struct borrowed *thread, struct target *target, bool for_loader,
		  const char *allocator)
{
	const uint64_t until = now_ns() + SEARCH_NS, sigreturn = find_sigreturn(target);
	int err = sigreturn ? -EAGAIN : -ENOSYS;

	sightings_collect(target->pid);
	for (int round = 0; err == -EAGAIN && now_ns() < until; round++) {
		const struct thread_ids threads = threads_of(target->pid);

		err = target_read_regions(target) ? err : -ESRCH;
		for (size_t i = 0; i < threads.all.count && err == -EAGAIN && now_ns() < until;
		     i++) {
			const pid_t id = threads.all.items[i];

			if (round < ROUNDS_OF_SLEEPERS && sighting_take(target->pid, id).number < 0)
				continue;
			*thread = (struct borrowed){ .tracee = { .target = target, .id = id },
						     .sigreturn = sigreturn };
			err = try_thread(thread, for_loader, allocator);
		}
		free(threads.all.items);
		if (err == -EAGAIN)
			usleep(ROUND_PAUSE_US);
	}
	return err;
}

/*
 * Restores a thread that was waiting in a system call with ptrace, instead of rt_sigreturn.
 * rt_sigreturn would discard the remaining time of a sleep. It would also run the handler of a
 * pending signal before the system call, although that signal should interrupt the call.
 */
static void put_back_into_its_call(struct borrowed *thread)
{
	struct tracee *tracee = &thread->tracee;
	const uint64_t until = now_ns() + CALL_NS;
	bool has_signal;

	/* ptrace cannot set x7 at a system call stop, so move on to a PTRACE_INTERRUPT stop. */
	replace_call(thread, -1, (const uint64_t[6]){ 0 });
	tracee_request(tracee, PTRACE_INTERRUPT, 0, 0);
	if (!run_until(thread, PTRACE_CONT, SIGTRAP | PTRACE_EVENT_STOP << 8, until))
		return;
	tracee_set(tracee, NT_PRFPREG, &thread->vectors, sizeof(thread->vectors));
	has_signal = tracee_has_handler_due(tracee, thread->blocked);
	if (!has_signal)
		tracee_block(tracee, thread->blocked);
	tracee_set(tracee, NT_PRSTATUS, &tracee->registers, sizeof(tracee->registers));
	if (has_signal && run_until(thread, PTRACE_SYSCALL, SYSTEM_CALL_STOP, until))
		tracee_block(tracee, thread->blocked);
}

uint64_t borrowed_return(struct borrowed *thread)
{
	if (!thread->err && is_at_system_call(&thread->tracee) &&
	    call_waits_for_work((long)thread->tracee.registers.regs[8],
				(const uint64_t *)thread->tracee.registers.regs))
		put_back_into_its_call(thread);
	/*
	 * A thread that hangs in one of our calls stays seized until the tracer thread ends. If the
	 * call finishes later, the thread restores itself through rt_sigreturn.
	 */
	thread->tracee.was_rewound = false;
	if (thread->tracee.is_stopped)
		tracee_release(&thread->tracee);
	return now_ns() - thread->since;
}
