/* SPDX-License-Identifier: GPL-2.0-only */
/* The only place that knows how kernels differ. */
#ifndef PMCYC_COMPAT_H
#define PMCYC_COMPAT_H

#include <linux/version.h>

#if LINUX_VERSION_CODE < KERNEL_VERSION(5, 10, 0)
#error "pmcyc needs Linux 5.10 or later"
#endif
#if !defined(CONFIG_ARM64) || !defined(CONFIG_HW_PERF_EVENTS)
#error "pmcyc needs an ARM64 kernel with CONFIG_HW_PERF_EVENTS"
#endif

#include <linux/perf/arm_pmu.h>

/* For sparse. */
#ifndef __has_include
#define __has_include(...) 0
#endif

/*
 * PMCCNTR's index among perf's counters was 0 until the driver took the
 * architecture's numbering. Vendors backport that, so ask for the name.
 */
#if __has_include(<linux/perf/arm_pmuv3.h>)
#include <linux/perf/arm_pmuv3.h>
#endif
#ifdef ARMV8_PMU_CYCLE_IDX
#define PMCYC_CYCLE_IDX ARMV8_PMU_CYCLE_IDX
#else
#define PMCYC_CYCLE_IDX 0
#endif

/* Only a driver that knows PMUv3p9 sets PMUSERENR.UEN and needs this flag. */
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

/* Before 5.11, programs keep running on a CPU while its hotplug callbacks do. */
#define PMCYC_TASKS_OUTLIVE_TEARDOWN (LINUX_VERSION_CODE < KERNEL_VERSION(5, 11, 0))

/* These kernels look at rseq_cs only if an interrupt came from user space. */
#if __has_include(<linux/rseq_types.h>) && defined(CONFIG_RSEQ)
#define PMCYC_RSEQ_SKIPS_SYSCALLS IS_ENABLED(CONFIG_TRACEPOINTS)
static inline void pmcyc_rseq_check_on_return(struct task_struct *task)
{
	if (task->rseq.event.has_rseq)
		task->rseq.event.user_irq = true;
}
#else
#define PMCYC_RSEQ_SKIPS_SYSCALLS 0
static inline void pmcyc_rseq_check_on_return(struct task_struct *task)
{
}
#endif

#endif
