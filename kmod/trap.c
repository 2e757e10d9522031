// SPDX-License-Identifier: GPL-2.0-only
/*
 * The last resort. KVM and kernel.perf_user_access close access without going
 * through the driver's operations. A kprobe sees the SIGILL that follows, opens
 * access again and completes the read.
 */
#include "module.h"

#include <linux/kprobes.h>
#include <linux/ratelimit.h>
#include <linux/uaccess.h>
#include <asm/debug-monitors.h>
#include <asm/ptrace.h>
#include <asm/sysreg.h>

#define INSN_RT GENMASK(4, 0)
#define INSN_READ_PMCCNTR 0xd53b9d00

static bool repair = true;
module_param(repair, bool, 0444);
MODULE_PARM_DESC(repair, "repair lost access with a kprobe (default: yes)");

static bool registered;
static bool canary_hit;

/* MRS or MSR with op0 = op1 = 3, and CRn, CRm = 9, 12-15 or 14, 8-15. */
static bool touches_pmu(u32 insn)
{
	return (insn & 0xffdffc00) == 0xd51b9c00 || (insn & 0xffdff800) == 0xd51be800;
}

/* Returns whether the task can go on without its signal. */
static bool mend(struct pt_regs *user, u32 insn)
{
	const struct pmcyc_cpu *pc = this_cpu_ptr(&pmcyc_cpus);
	const bool reads_cycles = (insn & ~INSN_RT) == INSN_READ_PMCCNTR;

	/* The counter is gone. The task tries again until it is moved away. */
	if (PMCYC_TASKS_OUTLIVE_TEARDOWN && reads_cycles && READ_ONCE(pc->leaving) && !pc->counting)
		return true;
	if (!pc->counting || !touches_pmu(insn))
		return false;

	if (reads_cycles) {
		/* A retry could find access closed again, and again. */
		pmcyc_access_repair();
		pt_regs_write_reg(user, insn & INSN_RT, read_sysreg(pmccntr_el0));
		user->pc += sizeof(insn);
		user->pstate &= ~(PSR_BTYPE_MASK | DBG_SPSR_SS);
		return true;
	}

	/* Retried only if access was closed: else the instruction is illegal. */
	if (pmcyc_full_access)
		return pmcyc_access_repair();

	pr_notice_ratelimited(
		"%*pE[%d] gets SIGILL for a PMU access other than reading PMCCNTR_EL0; access=full would allow it\n",
		(int)strnlen(current->comm, TASK_COMM_LEN), current->comm, task_pid_nr(current));
	return false;
}

/* On entry to force_signal_inject(signal, code, ...), with interrupts off. */
static int before_signal(struct kprobe *probe, struct pt_regs *regs)
{
	struct pt_regs *user = current_pt_regs();
	__le32 insn;

	if ((int)regs->regs[0] != SIGILL || (int)regs->regs[1] != ILL_ILLOPC)
		return 0;
	if (!user_mode(user) || compat_user_mode(user))
		return 0;
	if (copy_from_user_nofault(&insn, (void __user *)user->pc, sizeof(insn)))
		return 0;
	if (!mend(user, le32_to_cpu(insn)))
		return 0;

	/* No instruction of the function has run, so x30 is its plain return address. */
	instruction_pointer_set(regs, regs->regs[30]);
	regs->pstate &= ~PSR_BTYPE_MASK;
	return 1;
}

/* debugfs can disarm every kprobe unannounced. A probe on this shows it. */
static noinline void pmcyc_canary(void)
{
	WRITE_ONCE(canary_hit, READ_ONCE(canary_hit));
}

static int before_canary(struct kprobe *probe, struct pt_regs *regs)
{
	WRITE_ONCE(canary_hit, true);
	return 0;
}

static struct kprobe signal_probe = {
	.symbol_name = "force_signal_inject",
	.pre_handler = before_signal,
};

static struct kprobe canary_probe = {
	.addr = (kprobe_opcode_t *)pmcyc_canary,
	.pre_handler = before_canary,
};

static struct kprobe *probes[] = { &signal_probe, &canary_probe };

/* The word for sysfs. Call it under pmcyc_lock. */
const char *pmcyc_trap_state(void)
{
	if (!repair)
		return "off";
	if (!registered)
		return "unavailable";
	WRITE_ONCE(canary_hit, false);
	pmcyc_canary();
	return READ_ONCE(canary_hit) ? "on" : "disarmed";
}

/* Never fails: the module does most of its job without the probe. */
int pmcyc_trap_init(void)
{
	registered = repair && !register_kprobes(probes, ARRAY_SIZE(probes));
	return 0;
}

void pmcyc_trap_exit(void)
{
	if (registered)
		unregister_kprobes(probes, ARRAY_SIZE(probes));
}
