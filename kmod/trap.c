// SPDX-License-Identifier: GPL-2.0-only
/*
 * A kprobe sees a task's SIGILL coming. KVM and kernel.perf_user_access close access
 * without going through the driver's operations: it opens that again, and completes
 * the read. Under access=emulate, it answers other accesses too.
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
 * Under access=full, an access traps because access was closed, which perf may have
 * opened again by now, or because it is illegal. Only an illegal one traps twice in a
 * row with no change of access between.
 */
static bool is_worth_retrying(const struct pt_regs *user, const struct pmcyc_cpu *pc)
{
	const struct retry now = { current->pid, user->pc, pc->changes, jiffies };
	const bool is_new = memcmp(this_cpu_ptr(&last_retry), &now, sizeof(now));

	*this_cpu_ptr(&last_retry) = now;
	return is_new;
}

/* PMUSERENR and the interrupt enables, which no access opens to user space. */
static bool is_privileged(const struct pmcyc_instruction *insn)
{
	return insn->reg >= PMU_REG(9, 14, 0) && insn->reg <= PMU_REG(9, 14, 2);
}

/* Returns whether the task can go on without its signal. */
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
	/* The counter is gone. The task tries again until it is moved away. */
	if (PMCYC_TASKS_OUTLIVE_TEARDOWN && reads_cycles && READ_ONCE(pc->leaving) && !pc->counting)
		return true;
	if (!pc->counting || is_privileged(insn))
		return false;

	if (reads_cycles) {
		/* A retry could find access closed again, and again. */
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

/* On entry to force_signal_inject(signal, code, ...), with interrupts off. */
static int before_signal(struct kprobe *probe, struct pt_regs *regs)
{
	struct pt_regs *user = current_pt_regs();
	struct pmcyc_instruction insn;

	if ((int)regs->regs[0] != SIGILL || (int)regs->regs[1] != ILL_ILLOPC)
		return 0;
	if (!user_mode(user) || !pmcyc_instruction_decode(user, &insn) || !mend(user, &insn))
		return 0;

	/* No instruction of the function has run, so x30 is its plain return address. */
	instruction_pointer_set(regs, regs->regs[30]);
	regs->pstate &= ~PSR_BTYPE_MASK;
	return 1;
}

/* debugfs can disarm every kprobe unannounced. A probe on this shows it. */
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

/* The word for sysfs. */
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
 * Link-time optimisation can inline the probed function into the handler of undefined
 * instructions, and still leave a copy to probe. So look for the call.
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
	/* It gives NAME+OFFSET/SIZE. */
	sprint_symbol(symbol, (unsigned long)code);
	if (!strchr(symbol, '/') || kstrtoul(strchr(symbol, '/') + 1, 0, &size))
		return false;
	for (; size >= sizeof(*code); size -= sizeof(*code), code++) {
		const u32 insn = le32_to_cpu(*code);

		/* B or BL. */
		if ((insn & 0x7c000000) == 0x14000000 &&
		    code + sign_extend32(insn, 25) == (const __le32 *)signal_probe.addr)
			return true;
	}
	return false;
}

/* Only emulation needs the probe: the module does most of its job without. */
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
