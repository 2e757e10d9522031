/* SPDX-License-Identifier: MIT */
/*
 * Borrowing a thread of a running process, to make system calls and to call functions in it.
 *
 * No code is written into the process. The thread's state is saved on its stack as a signal frame,
 * and every task that we give the thread returns to the vDSO's rt_sigreturn. We stop the thread at
 * the entry of that system call, and give it its next task. If we are killed, the rt_sigreturn goes
 * ahead, and restores the thread to where it was.
 */
#ifndef ATTACH_BORROW_H
#define ATTACH_BORROW_H

#include "tracee.h"

#define SCRATCH_BYTES 1024

struct borrowed {
	struct tracee tracee;
	uint64_t scratch; /* the address of memory for arguments */
	int err; /* set if the thread has ended or hangs; every later call then fails */

	/* Private. */
	uint64_t frame, sigreturn, blocked, since;
	struct user_fpsimd_struct vectors;
};

/*
 * Borrows a thread that is at a safe point. With "for_loader", the thread must also be able to call
 * dlopen(); see can_call_the_loader(). Returns 0, -EAGAIN if no such thread was found in a few
 * seconds, or another -errno.
 */
int borrow_thread(struct borrowed *thread, struct target *target, bool for_loader,
		  const char *allocator);

/* Returns the call's result or -errno. */
long borrowed_system_call(struct borrowed *thread, long number, const uint64_t arguments[6]);

/* Returns the function's result, or 0 with "err" set. */
uint64_t borrowed_call(struct borrowed *thread, uint64_t function, uint64_t first, uint64_t second);

/* Lets the thread continue where it was. Returns how long it was borrowed, in ns. */
uint64_t borrowed_return(struct borrowed *thread);

#endif
