// SPDX-License-Identifier: GPL-2.0-only
/*
 * A clock learns of a context switch when the kernel clears its rseq_cs. Newer
 * kernels skip that for a switch inside a system call. This makes them look after
 * every switch, for the threads that have asked the device and their children.
 */
#include "module.h"

#include <linux/vmalloc.h>

/* A bit for each thread ID. */
static unsigned long *asked;

/* Under the run queue's lock, before rseq looks at the task that comes next. */
static void on_switch(PMCYC_SWITCH_PARAMETERS)
{
	if (atomic_read(&pmcyc_users) && test_bit(next->pid, asked))
		pmcyc_rseq_check_on_return(next);
}

/* A child has its parent's clocks, and must learn that it is another task. */
static void on_fork(void *unused, struct task_struct *parent, struct task_struct *child)
{
	assign_bit(child->pid, asked, test_bit(parent->pid, asked));
}

static void on_exec(void *unused, struct task_struct *task, pid_t old, struct linux_binprm *file)
{
	clear_bit(task->pid, asked);
}

static struct pmcyc_hook hooks[] = {
	{ "sched_switch", on_switch },
	{ "sched_process_fork", on_fork },
	{ "sched_process_exec", on_exec },
	{},
};

void pmcyc_rseq_help_current(void)
{
	if (PMCYC_RSEQ_SKIPS_SYSCALLS && asked)
		set_bit(current->pid, asked);
}

/* If this fails, a clock finds out, and does without at the cost of system calls. */
void pmcyc_rseq_init(void)
{
	if (PMCYC_RSEQ_SKIPS_SYSCALLS)
		asked = vzalloc(PID_MAX_LIMIT / BITS_PER_BYTE);
	if (PMCYC_RSEQ_SKIPS_SYSCALLS && asked)
		pmcyc_tracepoints_hook(hooks);
}

void pmcyc_rseq_exit(void)
{
	if (!PMCYC_RSEQ_SKIPS_SYSCALLS)
		return;
	pmcyc_tracepoints_unhook(hooks);
	vfree(asked);
}
