// SPDX-License-Identifier: GPL-2.0-only
/*
 * Manages PMUSERENR_EL0, the register that lets user space access the counter. The module's bits in
 * it are set exactly while the module's perf event is on PMCCNTR and the access rule, if there is
 * one, admits the running task.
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
 * This is the only function in the module that writes PMUSERENR_EL0. The register is shared: perf
 * sets it for its own user-space reads, and under VHE it may contain KVM's value for a guest. So
 * change only the bits that the caller asks for. Returns whether the value changed.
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

/* Opens access if it is closed but should be open. Returns whether that repair was needed. */
bool pmcyc_access_repair(void)
{
	struct pmcyc_cpu *pc = this_cpu_ptr(&pmcyc_cpus);

	if (!grant(pc))
		return false;
	pc->repairs++;
	return true;
}

/*
 * Called after the PMU driver has rewritten PMUSERENR_EL0, to set the module's bits again.
 *
 * While there is an access rule, pc->task differs from current during a context switch. If the
 * outgoing task uses perf's user-space reads, the driver opens access once more at that point. The
 * incoming task would inherit that access, so clear the register first.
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

/* Updates PMUSERENR_EL0 to match the access rule's decision for the running task. */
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

/*
 * Called at each context switch while there is an access rule, before perf and KVM handle the
 * switch.
 */
void pmcyc_access_switch(const struct task_struct *prev, const struct task_struct *next,
			 bool admitted)
{
	struct pmcyc_cpu *pc = this_cpu_ptr(&pmcyc_cpus);

	pc->task = next;
	pc->denied = !admitted;
	pc->perf_opened = false;
	barrier(); /* a pseudo-NMI can read the three fields above */
	pmcyc_access_apply();
	/*
	 * If the outgoing task runs a vCPU, KVM is about to restore the PMUSERENR_EL0 value that it
	 * saved for that task. Queue an irq_work to apply the rule again afterwards.
	 */
	if (may_hold_a_vcpu(prev))
		irq_work_queue(&pc->after_kvm);
}

/*
 * Sets the bits of this CPU's PMUSERENR_EL0 that the module should have set, and clears all others.
 * This must run in a kernel thread, for two reasons. No vCPU is loaded there, so KVM will not
 * overwrite the result with a value that it saved. And the running task does not need the bits that
 * perf sets for user-space reads.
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
