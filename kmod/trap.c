// SPDX-License-Identifier: GPL-2.0-only
/*
 * A kprobe intercepts the SIGILL that a task is about to get for accessing a PMU register.
 *
 * KVM and the kernel.perf_user_access sysctl close access without calling the driver operations
 * that hooks.c wraps. When a read of the counter traps as a result, the kprobe's handler opens
 * access again and completes the read. Under access=emulate, the handler also emulates accesses to
 * the other PMU registers.
 */
#include "module.h"

#include <linux/kallsyms.h>
#include <linux/kprobes.h>
#include <linux/ratelimit.h>
#include <asm/ptrace.h>
#include <asm/sysreg.h>

#define tell_of_task(text, ...)                                                             \
	pr_notice_ratelimited("%*pE[%d] " text, (int)strnlen(current->comm, TASK_COMM_LEN), \
			      current->comm, task_pid_nr(current), ##__VA_ARGS__)

static bool repair = true;
module_param(repair, bool, 0444);
MODULE_PARM_DESC(repair, "repair lost access with a kprobe (default: yes)");

static bool registered;
static atomic_t canary_hits;

struct retry {
	unsigned long pid, address, changes, jiffies;
};

static DEFINE_PER_CPU(struct retry, last_retry);

/*
 * Under access=full, an instruction can trap for two reasons. Either access was closed, and perf
 * may have opened it again since, or the instruction is illegal. Only an illegal instruction traps
 * twice in a row with no change of PMUSERENR in between, so retry unless that has happened.
 */
static bool is_worth_retrying(const struct pt_regs *user, const struct pmcyc_cpu *pc)
{
	const struct retry now = { current->pid, user->pc, pc->changes, jiffies };
	const bool is_new = memcmp(this_cpu_ptr(&last_retry), &now, sizeof(now));

	*this_cpu_ptr(&last_retry) = now;
	return is_new;
}

/*
 * Returns whether the instruction accesses PMUSERENR or the interrupt enable registers, which no
 * access mode opens to user space.
 */
static bool is_privileged(const struct pmcyc_instruction *insn)
{
	return insn->reg >= PMU_REG(9, 14, 0) && insn->reg <= PMU_REG(9, 14, 2);
}

/* Handles a trapped PMU access. Returns whether the task can continue without getting SIGILL. */
static bool mend(struct pt_regs *user, const struct pmcyc_instruction *insn)
{
	const struct pmcyc_cpu *pc = this_cpu_ptr(&pmcyc_cpus);
	const bool reads_cycles = insn->reads && insn->reg == REG_PMCCNTR;
	const char *refused;
	u64 value;

	if (!pmcyc_rule_admits_current()) {
		tell_of_task(
			"gets SIGILL for a PMU access, as the rule leaves it out; see pmcyc allow\n");
		return false;
	}
	/*
	 * This CPU is going offline, and the module has already released its counter. Let the task
	 * retry the read until the scheduler moves it to another CPU.
	 */
	if (PMCYC_TASKS_OUTLIVE_TEARDOWN && reads_cycles && READ_ONCE(pc->leaving) && !pc->counting)
		return true;
	if (!pc->counting || is_privileged(insn))
		return false;

	if (reads_cycles) {
		/*
		 * Complete the read here. If the task retried it instead, access could be closed
		 * again before every attempt.
		 */
		pmcyc_access_repair();
		pmcyc_instruction_complete(user, insn, read_sysreg(pmccntr_el0));
		return true;
	}
	if (pmcyc_access == PMCYC_ACCESS_FULL)
		return pmcyc_access_repair() || is_worth_retrying(user, pc);
	if (pmcyc_access == PMCYC_ACCESS_READ) {
		tell_of_task(
			"gets SIGILL for a PMU access other than reading the cycles; access=emulate would let it run\n");
		return false;
	}
	refused = pmcyc_emulate(insn, &value);
	if (refused)
		tell_of_task("tried to %s, which access=emulate ignores\n", refused);
	pmcyc_instruction_complete(user, insn, value);
	return true;
}

/* Runs on entry to force_signal_inject(signal, code, ...), with interrupts off. */
static int before_signal(struct kprobe *probe, struct pt_regs *regs)
{
	struct pt_regs *user = current_pt_regs();
	struct pmcyc_instruction insn;

	if ((int)regs->regs[0] != SIGILL || (int)regs->regs[1] != ILL_ILLOPC)
		return 0;
	if (!user_mode(user) || !pmcyc_instruction_decode(user, &insn) || !mend(user, &insn))
		return 0;

	/*
	 * Skip force_signal_inject() by returning to its caller. None of its instructions has run
	 * yet, so x30 still contains the plain return address.
	 */
	instruction_pointer_set(regs, regs->regs[30]);
	regs->pstate &= ~PSR_BTYPE_MASK;
	return 1;
}

/*
 * All kprobes can be disarmed through debugfs, and the module is not notified. To detect that,
 * pmcyc_trap_state() calls this function and checks whether the kprobe on it fires.
 */
static noinline void pmcyc_canary(void)
{
	atomic_add(0, &canary_hits);
}

static int before_canary(struct kprobe *probe, struct pt_regs *regs)
{
	atomic_inc(&canary_hits);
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

/* Returns the text of /sys/kernel/pmcyc/repair. */
const char *pmcyc_trap_state(void)
{
	const int before = atomic_read(&canary_hits);

	if (!repair)
		return "off";
	if (!registered)
		return "unavailable";
	pmcyc_canary();
	return atomic_read(&canary_hits) != before ? "on" : "disarmed";
}

/*
 * Link-time optimisation can inline force_signal_inject() into do_el0_undef(), the handler of
 * undefined instructions, and still leave an out-of-line copy. The kprobe would then register on
 * that copy, but miss the traps. So search the code of do_el0_undef() for a branch to the probed
 * address.
 */
static bool probed_function_is_called(void)
{
	struct kprobe handler = { .symbol_name = "do_el0_undef" };
	char symbol[KSYM_SYMBOL_LEN];
	const __le32 *code;
	unsigned long size;

	if (register_kprobe(&handler))
		return false;
	code = (const __le32 *)handler.addr;
	unregister_kprobe(&handler);
	/* sprint_symbol() writes NAME+OFFSET/SIZE, which gives the size of the function. */
	sprint_symbol(symbol, (unsigned long)code);
	if (!strchr(symbol, '/') || kstrtoul(strchr(symbol, '/') + 1, 0, &size))
		return false;
	for (; size >= sizeof(*code); size -= sizeof(*code), code++) {
		const u32 insn = le32_to_cpu(*code);

		/* Look for a B or BL instruction whose destination is the probed function. */
		if ((insn & 0x7c000000) == 0x14000000 &&
		    code + sign_extend32(insn, 25) == (const __le32 *)signal_probe.addr)
			return true;
	}
	return false;
}

/*
 * Loading fails for lack of the kprobe only under access=emulate. In the other modes, the module
 * does most of its job without the kprobe.
 */
int pmcyc_trap_init(void)
{
	registered = repair && !register_kprobes(probes, ARRAY_SIZE(probes));
	if (registered && IS_ENABLED(CONFIG_LTO) && !probed_function_is_called()) {
		unregister_kprobes(probes, ARRAY_SIZE(probes));
		registered = false;
	}
	if (pmcyc_access != PMCYC_ACCESS_EMULATE || registered)
		return 0;
	pr_err("access=emulate needs a kprobe, which %s\n",
	       repair ? "this kernel does not allow" : "repair=0 forbids");
	return -EOPNOTSUPP;
}

void pmcyc_trap_exit(void)
{
	if (registered)
		unregister_kprobes(probes, ARRAY_SIZE(probes));
}
