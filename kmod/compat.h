/* SPDX-License-Identifier: GPL-2.0-only */
/* All differences between kernel versions are handled in this header. */
#ifndef PMCYC_COMPAT_H
#define PMCYC_COMPAT_H

#include <linux/version.h>

#if LINUX_VERSION_CODE < KERNEL_VERSION(5, 10, 0)
#error "pmcyc needs Linux 5.10 or later"
#endif
#if !defined(CONFIG_ARM64) || !defined(CONFIG_HW_PERF_EVENTS)
#error "pmcyc needs an ARM64 kernel with CONFIG_HW_PERF_EVENTS"
#endif

#include <linux/irq_work.h>
#include <linux/mm.h>
#include <linux/perf/arm_pmu.h>
#include <linux/sched.h>

/* sparse does not provide __has_include. */
#ifndef __has_include
#define __has_include(...) 0
#endif

#if __has_include(<linux/perf/arm_pmuv3.h>)
#include <linux/perf/arm_pmuv3.h>
#endif

/*
 * Only a PMU driver that supports PMUv3p9 sets PMUSERENR.UEN, and only with that driver does the
 * module's event need perf's user-read flag.
 */
#ifdef ARMV8_PMU_USERENR_UEN
#define PMCYC_USER_READ_FLAG PERF_EVENT_FLAG_USER_READ_CNT
#else
#define PMCYC_USER_READ_FLAG 0
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 17, 0)
#define PMCYC_UNBOUND_WQ system_unbound_wq
#else
#define PMCYC_UNBOUND_WQ system_dfl_wq
#endif

/*
 * Before Linux 5.11, user tasks keep running on a CPU that is going offline while its hotplug
 * teardown callbacks run.
 */
#define PMCYC_TASKS_OUTLIVE_TEARDOWN (LINUX_VERSION_CODE < KERNEL_VERSION(5, 11, 0))

#if LINUX_VERSION_CODE < KERNEL_VERSION(5, 18, 0)
#define PMCYC_SWITCH_PARAMETERS \
	void *unused, bool preempt, struct task_struct *prev, struct task_struct *next
#else
#define PMCYC_SWITCH_PARAMETERS                                                         \
	void *unused, bool preempt, struct task_struct *prev, struct task_struct *next, \
		unsigned int prev_state
#endif

/* Linux 5.14 added task_is_running(), and renamed the field "state" to "__state". */
#ifndef task_is_running
#define task_is_running(task) (READ_ONCE((task)->state) == TASK_RUNNING)
#endif

/* Initialises an irq_work that runs in hard interrupt context, even with PREEMPT_RT. */
static inline void pmcyc_init_hard_irq_work(struct irq_work *work,
					    void (*run)(struct irq_work *work))
{
#ifdef IRQ_WORK_INIT_HARD
	*work = IRQ_WORK_INIT_HARD(run);
#else
	init_irq_work(work, run);
	atomic_set(&work->flags, IRQ_WORK_HARD_IRQ);
#endif
}

#if __has_include(<linux/rseq.h>)
#include <linux/rseq.h>
#endif

/* If the current task was interrupted in an rseq critical section, this aborts the section. */
static inline void pmcyc_rseq_restart_current(void)
{
#if __has_include(<linux/rseq_types.h>) && defined(CONFIG_RSEQ)
	rseq_force_update();
#elif defined(CONFIG_RSEQ)
	rseq_preempt(current);
#endif
}

/*
 * From Linux 6.3, and in older kernels with a backport of per-VMA locks, vm_flags may be changed
 * only through helper functions.
 */
static inline void pmcyc_change_vm_flags(struct vm_area_struct *area, unsigned long set,
					 unsigned long clear)
{
#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 3, 0) || defined(CONFIG_PER_VMA_LOCK)
	vm_flags_mod(area, set, clear);
#else
	area->vm_flags = (area->vm_flags | set) & ~clear;
#endif
}

#endif
