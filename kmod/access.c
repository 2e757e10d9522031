// SPDX-License-Identifier: GPL-2.0-only
/*
 * PMUSERENR_EL0, which opens the counter to user space. It has our bits exactly
 * while our event is on PMCCNTR and the rule, if there is one, admits the task.
 */
#include "module.h"

#include <asm/sysreg.h>
#include <asm/virt.h>

#define USERENR_WRITE BIT(0) /* EN */
#define USERENR_CYCLES BIT(2) /* CR */
#define USERENR_EVENTS BIT(3) /* ER */
#define USERENR_ALL GENMASK(3, 0)

DEFINE_PER_CPU(struct pmcyc_cpu, pmcyc_cpus);
bool pmcyc_has_rule;

/*
 * The only writer of the register. perf owns it too, for its own user reads,
 * and under VHE it may hold KVM's value for a guest: so change just the bits
 * asked for. Returns whether anything changed.
 */
static bool update_access(u64 clear, u64 set)
{
	const u64 old = read_sysreg(pmuserenr_el0);
	const u64 new = (old & ~clear) | set;

	WARN_ON_ONCE(!irqs_disabled());
	if (new == old)
		return false;
	write_sysreg(new, pmuserenr_el0);
	__this_cpu_inc(pmcyc_cpus.changes);
	return true;
}

static u64 access_bits(void)
{
	return pmcyc_access == PMCYC_ACCESS_FULL ? USERENR_ALL : USERENR_CYCLES;
}

static u64 bits_due(const struct pmcyc_cpu *pc)
{
	return pc->counting && !pc->denied ? access_bits() : 0;
}

static bool grant(const struct pmcyc_cpu *pc)
{
	return bits_due(pc) && update_access(0, access_bits());
}

void pmcyc_access_close(void)
{
	update_access(access_bits(), 0);
}

/* Opens access if it should be open. True if it was not. */
bool pmcyc_access_repair(void)
{
	struct pmcyc_cpu *pc = this_cpu_ptr(&pmcyc_cpus);

	if (!grant(pc))
		return false;
	pc->repairs++;
	return true;
}

/*
 * After the driver has rewritten the register. As a task with perf's user reads
 * leaves the CPU, the driver opens access once more, and the next task would get that.
 */
void pmcyc_access_after_start(void)
{
	struct pmcyc_cpu *pc = this_cpu_ptr(&pmcyc_cpus);

	if (pc->task == current)
		pc->perf_opened = (read_sysreg(pmuserenr_el0) & (USERENR_EVENTS | USERENR_WRITE)) ==
				  USERENR_EVENTS;
	else if (pc->task)
		update_access(U64_MAX, 0);
	grant(pc);
}

/* Applies the rule's answer to the task that runs. */
void pmcyc_access_apply(void)
{
	const struct pmcyc_cpu *pc = this_cpu_ptr(&pmcyc_cpus);

	if (pc->pmu)
		update_access(pc->perf_opened ? USERENR_WRITE : U64_MAX, bits_due(pc));
}

static void after_kvm(struct irq_work *work)
{
	pmcyc_access_apply();
}

static bool may_hold_a_vcpu(const struct task_struct *task)
{
#ifdef CONFIG_PREEMPT_NOTIFIERS
	return !hlist_empty(&task->preempt_notifiers) && is_kernel_in_hyp_mode();
#else
	return false;
#endif
}

/* At each context switch while there is a rule, before perf and KVM see the switch. */
void pmcyc_access_switch(const struct task_struct *prev, const struct task_struct *next,
			 bool admitted)
{
	struct pmcyc_cpu *pc = this_cpu_ptr(&pmcyc_cpus);

	pc->task = next;
	pc->denied = !admitted;
	pc->perf_opened = false;
	barrier(); /* a pseudo-NMI reads them */
	pmcyc_access_apply();
	/* KVM is about to put back the value that it saved for the vCPU's thread. */
	if (may_hold_a_vcpu(prev))
		irq_work_queue(&pc->after_kvm);
}

/*
 * Leaves this CPU with the bits that are due, and with nobody else's. In a kernel
 * thread, no vCPU is loaded, whose saved value KVM would put back over ours, and
 * no task needs perf's bits.
 */
void pmcyc_access_reset(void)
{
	struct pmcyc_cpu *pc;
	unsigned long flags;

	WARN_ON_ONCE(!(current->flags & PF_KTHREAD));
	local_irq_save(flags);
	pc = this_cpu_ptr(&pmcyc_cpus);
	pc->task = pmcyc_has_rule ? current : NULL;
	pc->denied = pmcyc_has_rule;
	pc->perf_opened = false;
	pmcyc_access_apply();
	local_irq_restore(flags);
}

static void reset_later(struct work_struct *work)
{
	pmcyc_access_reset();
}

void pmcyc_access_init(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		struct pmcyc_cpu *pc = per_cpu_ptr(&pmcyc_cpus, cpu);

		pmcyc_init_hard_irq_work(&pc->after_kvm, after_kvm);
		INIT_WORK(&pc->reset, reset_later);
	}
}
