// SPDX-License-Identifier: GPL-2.0-only
/*
 * Brings each CPU to the state that it should have. That is needed at load, on hotplug, when root
 * turns access on or off, and when another perf event frees a cycle counter that it had taken.
 */
#include "module.h"

#include <clocksource/arm_arch_timer.h>
#include <linux/cpu.h>
#include <linux/ctype.h>
#include <linux/workqueue.h>
#include <asm/arch_timer.h>

#define RECHECK_INTERVAL (HZ / 10)
#define TIMER_ACCESS (ARCH_TIMER_USR_VT_ACCESS_EN | ARCH_TIMER_USR_PT_ACCESS_EN)

bool pmcyc_enabled = true;
bool pmcyc_timer_access;

static int hotplug_state;
static bool unloading;
static struct delayed_work recheck_work;

const char *pmcyc_state_cause(enum pmcyc_state state)
{
	static const char *const causes[PMCYC_STATES] = {
		[PMCYC_STATE_ON] = "",
		[PMCYC_STATE_OFFLINE] = "the CPU is offline",
		[PMCYC_STATE_OFF] = "access is turned off",
		[PMCYC_STATE_EXCLUDED] = "cpus= leaves the CPU out",
		[PMCYC_STATE_TAKEN] = "a pinned perf event holds the cycle counter",
		[PMCYC_STATE_NO_PMU] = "the CPU has no PMUv3",
		[PMCYC_STATE_NO_DRIVER] =
			"firmware does not describe the PMU, so perf has no driver",
		[PMCYC_STATE_WITHHELD] =
			"the kernel does not use PMCCNTR here, as on cores with SMT",
		[PMCYC_STATE_FAILED] = "the module could not create its perf event",
		[PMCYC_STATE_STOPPED] = "a program or another module has stopped the counter",
		[PMCYC_STATE_DIVIDED] = "a program or another module has divided the counter by 64",
	};

	return causes[state];
}

/* Use an unbound workqueue, because the kernel keeps unbound work off isolated CPUs. */
static void recheck_after(unsigned long delay)
{
	mod_delayed_work(PMCYC_UNBOUND_WQ, &recheck_work, delay);
}

static long write_timer_access(void *on)
{
	u32 value;

	local_irq_disable();
	value = arch_timer_get_cntkctl() & ~TIMER_ACCESS;
	arch_timer_set_cntkctl(*(bool *)on ? value | TIMER_ACCESS : value);
	local_irq_enable();
	return 0;
}

static void update_state(struct pmcyc_cpu *pc)
{
	enum pmcyc_state state = PMCYC_STATE_OFF;

	if (pmcyc_enabled)
		state = pmcyc_counter_claim(pc);
	else
		pmcyc_counter_release(pc);
	WRITE_ONCE(pc->state, state);
	if (state == PMCYC_STATE_TAKEN)
		recheck_after(RECHECK_INTERVAL);
}

/* Must be called from a kernel thread on the CPU that is to be updated. */
static long update_cpu(void *unused)
{
	update_state(this_cpu_ptr(&pmcyc_cpus));
	pmcyc_access_reset();
	return 0;
}

static void lock_all(void)
{
	cpus_read_lock();
	mutex_lock(&pmcyc_lock);
}

static void unlock_all(void)
{
	mutex_unlock(&pmcyc_lock);
	cpus_read_unlock();
}

/*
 * Checks whether each CPU has lost its cycle counter or can get it back. This runs after a wrapper
 * in hooks.c has seen an event that may have displaced the module's event, and periodically while
 * any counter is taken. It never waits for a thread on the affected CPU, because a real-time task
 * there might never yield.
 */
static void recheck(struct work_struct *work)
{
	unsigned int cpu;

	lock_all();
	for_each_cpu_and(cpu, &pmcyc_listed, cpu_online_mask) {
		struct pmcyc_cpu *pc = per_cpu_ptr(&pmcyc_cpus, cpu);

		if (unloading)
			break;
		if (pc->state == PMCYC_STATE_ON && !pmcyc_counter_is_ours(pc)) {
			update_state(pc);
			if (pc->state != PMCYC_STATE_ON)
				schedule_work_on(cpu, &pc->reset);
		} else if (pc->state == PMCYC_STATE_TAKEN && pmcyc_counter_worth_claiming(pc)) {
			update_state(pc);
		} else if (pc->state == PMCYC_STATE_TAKEN) {
			recheck_after(RECHECK_INTERVAL);
		}
	}
	unlock_all();
}

static void recheck_now(struct irq_work *work)
{
	recheck_after(0);
}

/* Turning access off fails with EBUSY while /dev/pmcyc is open, unless "force" is set. */
int pmcyc_set_enabled(bool on, bool force)
{
	unsigned int cpu;
	int err = 0;

	lock_all();
	spin_lock(&pmcyc_status_lock);
	if (!on && pmcyc_enabled && !force && atomic_read(&pmcyc_users))
		err = -EBUSY;
	else
		WRITE_ONCE(pmcyc_enabled, on);
	spin_unlock(&pmcyc_status_lock);
	for_each_cpu_and(cpu, &pmcyc_listed, cpu_online_mask) {
		if (err)
			break;
		if (per_cpu(pmcyc_cpus, cpu).state != (on ? PMCYC_STATE_ON : PMCYC_STATE_OFF))
			work_on_cpu(cpu, update_cpu, NULL);
		else if (on)
			smp_call_function_single(cpu, pmcyc_registers_restore, NULL, true);
	}
	unlock_all();
	return err;
}

void pmcyc_set_timer_access(bool on)
{
	unsigned int cpu;

	lock_all();
	if (on != pmcyc_timer_access) {
		WRITE_ONCE(pmcyc_timer_access, on);
		for_each_cpu_and(cpu, &pmcyc_listed, cpu_online_mask)
			work_on_cpu(cpu, write_timer_access, &on);
	}
	unlock_all();
}

/* This hotplug callback never fails: the CPU comes online even if the module cannot serve it. */
static int cpu_arrives(unsigned int cpu)
{
	if (!cpumask_test_cpu(cpu, &pmcyc_listed))
		return 0;

	mutex_lock(&pmcyc_lock);
	update_cpu(NULL);
	WRITE_ONCE(per_cpu(pmcyc_cpus, cpu).leaving, false);
	if (pmcyc_timer_access)
		write_timer_access(&pmcyc_timer_access);
	mutex_unlock(&pmcyc_lock);
	return 0;
}

static int cpu_departs(unsigned int cpu)
{
	struct pmcyc_cpu *pc = per_cpu_ptr(&pmcyc_cpus, cpu);

	if (!cpumask_test_cpu(cpu, &pmcyc_listed))
		return 0;

	mutex_lock(&pmcyc_lock);
	WRITE_ONCE(pc->leaving, !unloading && pc->state == PMCYC_STATE_ON);
	pmcyc_counter_destroy(pc);
	pmcyc_access_reset();
	WRITE_ONCE(pc->state, PMCYC_STATE_OFFLINE);
	mutex_unlock(&pmcyc_lock);
	return 0;
}

/* Returns 0 if some CPU is served. If none is, logs the likeliest reason. */
static int check_any_served(void)
{
	const struct pmcyc_cpu *worst = NULL;
	unsigned int cpu;

	lockdep_assert_held(&pmcyc_lock);
	for_each_cpu(cpu, &pmcyc_listed) {
		const struct pmcyc_cpu *pc = per_cpu_ptr(&pmcyc_cpus, cpu);

		if (pc->state == PMCYC_STATE_ON)
			return 0;
		if (!worst || worst->state == PMCYC_STATE_OFFLINE || pc->state == PMCYC_STATE_TAKEN)
			worst = pc;
	}
	if (worst->state == PMCYC_STATE_TAKEN) {
		/* Any user may be able to read the kernel log, so do not name the process here. */
		pr_err("no CPU to serve: %s (holder: %s)\n", pmcyc_state_cause(worst->state),
		       isdigit(worst->holder[0]) ? "a process" : worst->holder);
		return -EBUSY;
	}
	pr_err("no CPU to serve: %s\n", pmcyc_state_cause(worst->state));
	return -ENODEV;
}

int pmcyc_cpus_init(void)
{
	unsigned int cpu;
	int err;

	pmcyc_hooks_init(recheck_now);
	INIT_DELAYED_WORK(&recheck_work, recheck);
	for_each_possible_cpu(cpu) {
		if (!cpumask_test_cpu(cpu, &pmcyc_listed))
			per_cpu(pmcyc_cpus, cpu).state = PMCYC_STATE_EXCLUDED;
		per_cpu(pmcyc_cpus, cpu).entitled = !cpu_online(cpu);
	}

	hotplug_state =
		cpuhp_setup_state(CPUHP_AP_ONLINE_DYN, "pmcyc:online", cpu_arrives, cpu_departs);
	if (hotplug_state < 0) {
		pmcyc_hooks_exit();
		return hotplug_state;
	}

	mutex_lock(&pmcyc_lock);
	err = check_any_served();
	mutex_unlock(&pmcyc_lock);
	if (err)
		pmcyc_cpus_exit();
	return err;
}

void pmcyc_cpus_exit(void)
{
	unsigned int cpu;

	pmcyc_set_timer_access(false);
	mutex_lock(&pmcyc_lock);
	unloading = true;
	mutex_unlock(&pmcyc_lock);

	/*
	 * The hotplug callbacks can run the wrappers, the wrappers can queue the recheck work, and
	 * the recheck work can queue the reset work. So stop them in that order.
	 */
	cpuhp_remove_state(hotplug_state);
	pmcyc_hooks_exit();
	cancel_delayed_work_sync(&recheck_work);
	for_each_possible_cpu(cpu)
		cancel_work_sync(&per_cpu_ptr(&pmcyc_cpus, cpu)->reset);
}
