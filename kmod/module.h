/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMCYC_MODULE_H
#define PMCYC_MODULE_H

#undef pr_fmt
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/cpumask.h>
#include <linux/irq_work.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/percpu.h>
#include <linux/sched.h>

#include "../include/pmcyc/uapi.h"
#include "compat.h"

#define PMCYC_HOLDER_LEN (16 + 4 * TASK_COMM_LEN)

struct pmcyc_cpu {
	/* Written under pmcyc_lock. */
	enum pmcyc_state state;
	struct perf_event *event;
	struct arm_pmu *pmu;
	u64 base; /* cycles that this CPU's earlier events counted */
	u64 rivals; /* the sum of the IDs of the pinned events that last kept ours out */
	char holder[PMCYC_HOLDER_LEN]; /* "kernel" or "PID NAME", while taken */
	bool reserved; /* perf must place other events on other counters */
	bool leaving; /* was on, and is on its way offline */

	/* Written by this CPU alone, with interrupts off. */
	bool counting; /* our event is on PMCCNTR */
	unsigned long repairs;
};

DECLARE_PER_CPU(struct pmcyc_cpu, pmcyc_cpus);

/* params.c */
extern struct cpumask pmcyc_listed;
extern bool pmcyc_full_access;
int pmcyc_params_init(void);
bool pmcyc_inject_fault(void);

/* cpu.c: which CPUs are served. Take cpus_read_lock() before pmcyc_lock. */
extern struct mutex pmcyc_lock;
extern atomic_t pmcyc_users;
extern bool pmcyc_enabled;
extern bool pmcyc_timer_access;
int pmcyc_cpus_init(void);
void pmcyc_cpus_exit(void);
int pmcyc_set_enabled(bool on, bool force);
void pmcyc_set_timer_access(bool on);
const char *pmcyc_cause(enum pmcyc_state state);

/* counter.c: one CPU's perf event. Called under pmcyc_lock. */
enum pmcyc_state pmcyc_counter_claim(struct pmcyc_cpu *pc);
void pmcyc_counter_release(struct pmcyc_cpu *pc);
void pmcyc_counter_destroy(struct pmcyc_cpu *pc);
bool pmcyc_counter_worth_claiming(const struct pmcyc_cpu *pc);

/* hooks.c: the wrappers around the PMU driver, and PMUSERENR_EL0. */
void pmcyc_hooks_init(void (*recheck)(struct irq_work *work));
int pmcyc_hooks_attach(struct arm_pmu *pmu);
void pmcyc_hooks_detach_all(void);
void pmcyc_access_reset(void);
bool pmcyc_access_repair(void);

/* trap.c */
int pmcyc_trap_init(void);
void pmcyc_trap_exit(void);
const char *pmcyc_trap_state(void);

/* rseq.c, sysfs.c, device.c, pmuctl.c */
int pmcyc_rseq_init(void);
void pmcyc_rseq_exit(void);
int pmcyc_sysfs_init(void);
void pmcyc_sysfs_exit(void);
int pmcyc_device_init(void);
void pmcyc_device_exit(void);
int pmcyc_pmuctl_init(void);
void pmcyc_pmuctl_exit(void);

#endif
