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

/* Identifies a PMU register by CRn, CRm and op2, which are the same in 32-bit and 64-bit code. */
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
	u64 base; /* cycles counted by the module's earlier events on this CPU */
	/* The sum of the IDs of the pinned events that last kept the module's event off PMCCNTR. */
	u64 rivals;
	/*
	 * Who owns the event that took the counter: "kernel", "PID NAME" or "unknown". Writing this
	 * field also takes pmcyc_status_lock.
	 */
	char holder[PMCYC_HOLDER_LEN];
	/*
	 * No other event had PMCCNTR first: either this CPU was offline when the module was loaded,
	 * or the module has held the counter here before.
	 */
	bool entitled;
	bool reserved; /* the wrappers steer other events away from PMCCNTR */
	bool leaving; /* the CPU was in the state "on", and is going offline */

	/* Written by this CPU alone, with interrupts off. */
	bool counting; /* the module's event is on PMCCNTR */
	enum pmcyc_state health; /* result of the last register check: on, stopped or divided */
	unsigned long repairs, changes; /* how often PMUSERENR was repaired, and changed at all */
	/* The task that is running or being switched in. NULL if there is no access rule. */
	const struct task_struct *task;
	bool denied; /* the access rule does not admit that task */
	bool perf_opened; /* perf has enabled its own user-space reads for that task */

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

/*
 * The holder of pmcyc_lock may be another thread, which waits in work_on_cpu() for this one.
 * lockdep_assert_held() would then fail, so check only that the mutex is locked.
 */
#define pmcyc_assert_locked() WARN_ON_ONCE(!mutex_is_locked(&pmcyc_lock))

/* cpu.c: which CPUs are served. */
extern bool pmcyc_enabled;
extern bool pmcyc_timer_access;
int pmcyc_cpus_init(void);
void pmcyc_cpus_exit(void);
int pmcyc_set_enabled(bool on, bool force);
void pmcyc_set_timer_access(bool on);
const char *pmcyc_state_cause(enum pmcyc_state state);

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
	unsigned int reg; /* the PMU register, encoded by PMU_REG() */
	bool reads;
	/*
	 * The numbers of the general-purpose registers that the instruction uses. rt_high is -1 if
	 * the instruction uses only one.
	 */
	int rt, rt_high;
	u64 value; /* the value to be written, if the instruction is a write */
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
	struct tracepoint *point; /* set only while the probe is registered */
};

int pmcyc_tracepoints_hook(struct pmcyc_hook *hooks);
void pmcyc_tracepoints_unhook(struct pmcyc_hook *hooks);

/* delays.c */
struct pmcyc_task_label {
	kuid_t owner;
	pid_t tgid;
	const struct pid_namespace *pid_namespace; /* only compared, never dereferenced */
	bool is_idle, is_kernel_thread;
	char name[TASK_COMM_LEN];
};

/* Times are ticks of the generic timer. */
struct pmcyc_delay_tracker {
	struct pmcyc_thread_page *page; /* NULL until the thread asks for delay tracking */
	u64 charged; /* the sum of all delays */

	/* These fields are used while the thread is switched out. */
	u64 left_at, left_at_cycles, waits_since;
	int waits_on; /* the CPU that the thread waits for, or -1 if it is not waiting to run */
	bool is_asleep, was_preempted;
	struct pmcyc_task_label preempted_by;
	unsigned long turns_at_preemption;

	/* These fields are used while an interrupt handler or a softirq interrupts the thread. */
	u64 handler_start, softirq_start;
	const char *ipi_reason;
	u32 softirqs_at_entry; /* the mask of those that were pending when the handler began */
	u32 raised_softirqs; /* the mask of those that a handler has raised, until they run */
	bool in_softirq;
};

void pmcyc_delays_start(struct pmcyc_delay_tracker *tracker, struct pmcyc_thread_page *page);
void pmcyc_delays_end_wait(struct pmcyc_delay_tracker *tracker);
void pmcyc_delays_note_turn(struct task_struct *prev);
void pmcyc_delays_switch_out(struct pmcyc_delay_tracker *tracker, bool runnable,
			     struct task_struct *next, u64 cycles);
void pmcyc_delays_wake(struct pmcyc_delay_tracker *tracker, int cpu);
void pmcyc_delays_switch_in(struct pmcyc_delay_tracker *tracker, struct task_struct *thread,
			    u64 cycles);
void pmcyc_delays_handler_entry(struct pmcyc_delay_tracker *tracker);
void pmcyc_delays_handler_exit(struct pmcyc_delay_tracker *tracker, int irq, const char *name);
void pmcyc_delays_softirq_entry(struct pmcyc_delay_tracker *tracker, unsigned int vector);
void pmcyc_delays_softirq_exit(struct pmcyc_delay_tracker *tracker, unsigned int vector);

/* thread_page.c */
int pmcyc_thread_pages_init(void);
void pmcyc_thread_pages_exit(void);
bool pmcyc_thread_pages_offered(void);
int pmcyc_thread_page_map(struct vm_area_struct *area);
int pmcyc_thread_page_track_delays(void);
void pmcyc_thread_page_invalidate(void);

/* sysfs.c, device.c, pmuctl.c */
int pmcyc_sysfs_init(void);
void pmcyc_sysfs_exit(void);
int pmcyc_device_init(void);
void pmcyc_device_exit(void);
int pmcyc_pmuctl_init(void);
void pmcyc_pmuctl_exit(void);

#endif
