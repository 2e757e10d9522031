// SPDX-License-Identifier: GPL-2.0-only
/*
 * A clock learns of a context switch when the kernel clears its rseq_cs. Newer
 * kernels skip that for a switch inside a system call. While a clock is open,
 * this makes them look after every switch, as older kernels do.
 */
#include "module.h"

#include <linux/tracepoint.h>

static struct tracepoint *hooked;

/* Under the run queue's lock, before rseq looks at the task that comes next. */
static void on_switch(void *unused, bool preempt, struct task_struct *prev,
		      struct task_struct *next, unsigned int prev_state)
{
	if (atomic_read(&pmcyc_users))
		pmcyc_rseq_check_on_return(next);
}

static void hook_if_switch(struct tracepoint *point, void *unused)
{
	if (!strcmp(point->name, "sched_switch") &&
	    !tracepoint_probe_register(point, on_switch, NULL))
		hooked = point;
}

/* Never fails: a clock tests this, and does without at the cost of system calls. */
int pmcyc_rseq_init(void)
{
	if (PMCYC_RSEQ_SKIPS_SYSCALLS)
		for_each_kernel_tracepoint(hook_if_switch, NULL);
	return 0;
}

void pmcyc_rseq_exit(void)
{
	if (!PMCYC_RSEQ_SKIPS_SYSCALLS || !hooked)
		return;
	tracepoint_probe_unregister(hooked, on_switch, NULL);
	tracepoint_synchronize_unregister();
}
