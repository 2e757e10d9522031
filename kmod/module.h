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
#include <linux/workqueue.h>

#include "../include/pmcyc/uapi.h"
#include "compat.h"

#define PMCYC_HOLDER_LEN (16 + 4 * TASK_COMM_LEN)

/* A PMU register's CRn, CRm and op2, which are the same for 32-bit code. */
#define PMU_REG(crn, crm, op2) ((crn) << 7 | (crm) << 3 | (op2))
#define REG_PMCR PMU_REG(9, 12, 0)
#define REG_PMCCNTR PMU_REG(9, 13, 0)
#define REG_PMCCFILTR PMU_REG(14, 15, 7)

#define PMCR_ENABLE BIT(0)
#define PMCR_DIVIDE BIT(3)
#define PMCR_LONG_CYCLES BIT(6)
#define CYCLE_COUNTER_BIT BIT(31)
#define FILTER_EXCLUSIONS GENMASK(31, 28)

#define PMUVER_NONE 0x0
#define PMUVER_V3P5 0x6
#define PMUVER_V3P9 0x9
#define PMUVER_VENDOR 0xf

struct pmcyc_cpu {
	/* Written under pmcyc_lock. */
	enum pmcyc_state state;
	struct perf_event *event;
	struct arm_pmu *pmu;
	int cycle_idx; /* PMCCNTR's index among perf's counters, or -1 */
	u64 base; /* cycles that this CPU's earlier events counted */
	u64 rivals; /* the sum of the IDs of the pinned events that last kept ours out */
	char holder[PMCYC_HOLDER_LEN]; /* "kernel" or "PID NAME"; under pmcyc_status_lock too */
	bool entitled; /* no other event had the counter first */
	bool reserved; /* perf must place other events on other counters */
	bool leaving; /* was on, and is on its way offline */

	/* Written by this CPU alone, with interrupts off. */
	bool counting; /* our event is on PMCCNTR */
	enum pmcyc_state health; /* on, stopped or divided, when last checked */
	unsigned long repairs, changes; /* of PMUSERENR */
	const struct task_struct *task; /* that runs, or is about to; null with no rule */
	bool denied; /* the rule leaves that task out */
	bool perf_opened; /* perf gave that task user reads */

	struct irq_work after_kvm;
	struct work_struct reset;
};

DECLARE_PER_CPU(struct pmcyc_cpu, pmcyc_cpus);

enum pmcyc_access_mode {
	PMCYC_ACCESS_READ,
	PMCYC_ACCESS_EMULATE,
	PMCYC_ACCESS_FULL,
	PMCYC_ACCESS_MODES
};

/* params.c */
extern struct cpumask pmcyc_listed;
extern enum pmcyc_access_mode pmcyc_access;
extern const char *const pmcyc_access_names[PMCYC_ACCESS_MODES];
extern atomic_t pmcyc_users;
extern struct mutex pmcyc_lock; /* take cpus_read_lock() first */
extern spinlock_t pmcyc_status_lock;
int pmcyc_params_init(void);
bool pmcyc_inject_fault(void);

/* Its holder may be waiting for this thread's work, so lockdep cannot tell. */
#define pmcyc_assert_locked() WARN_ON_ONCE(!mutex_is_locked(&pmcyc_lock))

/* cpu.c: which CPUs are served. */
extern bool pmcyc_enabled;
extern bool pmcyc_timer_access;
int pmcyc_cpus_init(void);
void pmcyc_cpus_exit(void);
int pmcyc_set_enabled(bool on, bool force);
void pmcyc_set_timer_access(bool on);
const char *pmcyc_cause(enum pmcyc_state state);

/* counter.c: one CPU's perf event. */
enum pmcyc_state pmcyc_counter_claim(struct pmcyc_cpu *pc);
void pmcyc_counter_release(struct pmcyc_cpu *pc);
void pmcyc_counter_destroy(struct pmcyc_cpu *pc);
bool pmcyc_counter_is_ours(struct pmcyc_cpu *pc);
bool pmcyc_counter_worth_claiming(const struct pmcyc_cpu *pc);

/* hooks.c: the wrappers around the PMU driver. */
void pmcyc_hooks_init(void (*recheck)(struct irq_work *work));
int pmcyc_hooks_attach(struct arm_pmu *pmu);
void pmcyc_hooks_exit(void);

/* access.c */
extern bool pmcyc_has_rule;
void pmcyc_access_init(void);
void pmcyc_access_reset(void);
void pmcyc_access_close(void);
bool pmcyc_access_repair(void);
void pmcyc_access_after_start(void);
void pmcyc_access_apply(void);
void pmcyc_access_switch(const struct task_struct *prev, const struct task_struct *next,
			 bool admitted);

/* registers.c */
unsigned int pmcyc_pmu_version(void);
void pmcyc_registers_check(void *unused);
void pmcyc_registers_restore(void *unused);

/* rule.c */
int pmcyc_rule_init(void);
void pmcyc_rule_exit(void);
bool pmcyc_rule_admits_current(void);
int pmcyc_rule_store(const char *text);
ssize_t pmcyc_rule_show(char *buf);

/* instruction.c, emulate.c, trap.c */
struct pmcyc_instruction {
	unsigned int reg; /* as PMU_REG() */
	bool reads;
	int rt, rt_high; /* the task's registers; the second is -1 if there is one */
	u64 value; /* that a write has */
};

bool pmcyc_instruction_decode(const struct pt_regs *user, struct pmcyc_instruction *found);
void pmcyc_instruction_complete(struct pt_regs *user, const struct pmcyc_instruction *insn,
				u64 value);
const char *pmcyc_emulate(const struct pmcyc_instruction *insn, u64 *value);
int pmcyc_trap_init(void);
void pmcyc_trap_exit(void);
const char *pmcyc_trap_state(void);

/* tracepoints.c */
struct pmcyc_hook {
	const char *name;
	void *probe;
	struct tracepoint *point; /* while it is hooked */
};

int pmcyc_tracepoints_hook(struct pmcyc_hook *hooks);
void pmcyc_tracepoints_unhook(struct pmcyc_hook *hooks);

/* thread_page.c */
int pmcyc_thread_pages_init(void);
void pmcyc_thread_pages_exit(void);
bool pmcyc_thread_pages_offered(void);
int pmcyc_thread_page_map(struct vm_area_struct *area);
void pmcyc_thread_page_invalidate(void);

/* sysfs.c, device.c, pmuctl.c */
int pmcyc_sysfs_init(void);
void pmcyc_sysfs_exit(void);
int pmcyc_device_init(void);
void pmcyc_device_exit(void);
int pmcyc_pmuctl_init(void);
void pmcyc_pmuctl_exit(void);

#endif
