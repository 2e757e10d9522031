// SPDX-License-Identifier: GPL-2.0-only
/*
 * Wrappers around the PMU driver's operations. They keep the module's perf event on PMCCNTR. They
 * also call access.c, so that access follows when that event is added or removed, and when the
 * driver has rewritten PMUSERENR.
 *
 * Every wrapper runs with interrupts off, and some run in a pseudo-NMI or on the way out of idle,
 * so no wrapper takes a lock.
 */
#include "module.h"

#include <linux/smp.h>

/*
 * perf may call a wrapper with the run queue's lock held, so a wrapper can queue an irq_work but no
 * other kind of work.
 */
static struct irq_work recheck_work;

/* The driver's original operations. All PMUv3 instances share one driver, so one copy is enough. */
static struct {
	int (*add)(struct perf_event *event, int flags);
	void (*del)(struct perf_event *event, int flags);
	void (*start)(struct arm_pmu *pmu);
	irqreturn_t (*handle_irq)(struct arm_pmu *pmu);
	void (*write_counter)(struct perf_event *event, u64 value);
} driver;

/*
 * Adds another event while PMCCNTR is reserved but the module's event is not on it.
 *
 * perf places pinned events oldest first, so an older event could take PMCCNTR before the module's
 * event is placed. To prevent that, mark PMCCNTR as used while the driver places the other event,
 * which then gets a different counter. That event may still fill the PMU and keep the module's
 * event out, so queue a recheck.
 */
static int add_ahead_of_ours(const struct pmcyc_cpu *pc, struct perf_event *event, int flags)
{
	unsigned long *used = this_cpu_ptr(to_arm_pmu(event->pmu)->hw_events)->used_mask;
	const bool was_busy = test_and_set_bit(pc->cycle_idx, used);
	int err = driver.add(event, flags);

	if (!was_busy) {
		/* The driver's start() expects an event for each bit that is set in used_mask. */
		clear_bit(pc->cycle_idx, used);
		/*
		 * If no other counter is free, let the event have PMCCNTR after all: the counts of
		 * perf's users take priority over the module's.
		 */
		if (err)
			err = driver.add(event, flags);
	}
	/*
	 * The module may have lost PMCCNTR, so make the running thread's clocks check again. A
	 * clock may already be between its check and its read, so abort its rseq section too.
	 */
	pmcyc_thread_page_invalidate();
	pmcyc_rseq_restart_current();
	irq_work_queue(&recheck_work);
	return err;
}

static int hook_add(struct perf_event *event, int flags)
{
	struct pmcyc_cpu *pc = this_cpu_ptr(&pmcyc_cpus);
	int err;

	if (event != READ_ONCE(pc->event)) {
		if (READ_ONCE(pc->reserved) && !pc->counting)
			return add_ahead_of_ours(pc, event, flags);
		return driver.add(event, flags);
	}

	err = driver.add(event, flags);
	WRITE_ONCE(pc->counting, !err && event->hw.idx == pc->cycle_idx);
	return err;
}

static void hook_del(struct perf_event *event, int flags)
{
	struct pmcyc_cpu *pc = this_cpu_ptr(&pmcyc_cpus);

	if (event == READ_ONCE(pc->event) && pc->counting) {
		WRITE_ONCE(pc->counting, false);
		pmcyc_access_close();
	}
	driver.del(event, flags);
}

/* The driver's start() rewrites PMUSERENR. It runs after perf schedules events, and after idle. */
static void hook_start(struct arm_pmu *pmu)
{
	driver.start(pmu);
	pmcyc_access_after_start();
}

/* The driver's interrupt handler calls the driver's start() directly, bypassing hook_start(). */
static irqreturn_t hook_handle_irq(struct arm_pmu *pmu)
{
	const irqreturn_t handled = driver.handle_irq(pmu);

	pmcyc_access_after_start();
	return handled;
}

/*
 * Each time perf starts an event, it loads the counter with the negated sampling period. For the
 * module's event, load the total count so far instead. The value that user space reads then starts
 * at zero and never goes back.
 */
static void hook_write_counter(struct perf_event *event, u64 value)
{
	const struct pmcyc_cpu *pc = this_cpu_ptr(&pmcyc_cpus);

	if (event == READ_ONCE(pc->event) && event->hw.idx == pc->cycle_idx) {
		value = pc->base + local64_read(&event->count);
		local64_set(&event->hw.prev_count, value);
	}
	driver.write_counter(event, value);
}

static bool is_wrapped_by(const struct module *other)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		const struct arm_pmu *pmu = READ_ONCE(per_cpu(pmcyc_cpus, cpu).pmu);

		if (pmu && (within_module((unsigned long)pmu->pmu.add, other) ||
			    within_module((unsigned long)pmu->pmu.del, other) ||
			    within_module((unsigned long)pmu->start, other) ||
			    within_module((unsigned long)pmu->handle_irq, other) ||
			    within_module((unsigned long)pmu->write_counter, other)))
			return true;
	}
	return false;
}

/*
 * A module that is loaded later may wrap the same operations, and then calls pmcyc's wrappers from
 * its own. Hold a reference to pmcyc until that module is unloaded.
 */
static int on_module_change(struct notifier_block *block, unsigned long state, void *other)
{
	static void *wrapper;

	if (state == MODULE_STATE_LIVE && other != THIS_MODULE && is_wrapped_by(other) &&
	    !cmpxchg(&wrapper, NULL, other) && !try_module_get(THIS_MODULE))
		WRITE_ONCE(wrapper, NULL);
	if (state == MODULE_STATE_GOING && cmpxchg(&wrapper, other, NULL) == other)
		module_put(THIS_MODULE);
	return NOTIFY_DONE;
}

static struct notifier_block module_watch = { .notifier_call = on_module_change };

/* "recheck" will be called soon after another event may have displaced the module's event. */
void pmcyc_hooks_init(void (*recheck)(struct irq_work *work))
{
	init_irq_work(&recheck_work, recheck);
	register_module_notifier(&module_watch);
}

/*
 * Wraps this PMU's operations, unless that has been done already. Fails with EBUSY if they differ
 * from the operations saved from the first PMU, which means that other code has wrapped one PMU and
 * not the other.
 */
int pmcyc_hooks_attach(struct arm_pmu *pmu)
{
	unsigned int cpu;

	pmcyc_assert_locked();
	for_each_possible_cpu(cpu) {
		if (per_cpu(pmcyc_cpus, cpu).pmu == pmu)
			return 0;
	}

	if (!driver.start) {
		driver.add = pmu->pmu.add;
		driver.del = pmu->pmu.del;
		driver.start = pmu->start;
		driver.handle_irq = pmu->handle_irq;
		driver.write_counter = pmu->write_counter;
		/* Every CPU must see the saved operations before it can call a wrapper. */
		kick_all_cpus_sync();
	} else if (pmu->pmu.add != driver.add || pmu->pmu.del != driver.del ||
		   pmu->start != driver.start || pmu->handle_irq != driver.handle_irq ||
		   pmu->write_counter != driver.write_counter) {
		return -EBUSY;
	}

	WRITE_ONCE(pmu->pmu.add, hook_add);
	WRITE_ONCE(pmu->pmu.del, hook_del);
	WRITE_ONCE(pmu->start, hook_start);
	WRITE_ONCE(pmu->handle_irq, hook_handle_irq);
	WRITE_ONCE(pmu->write_counter, hook_write_counter);
	return 0;
}

/*
 * Restores the driver's operations. Call this after all of the module's events are released. On
 * return, no wrapper is running, and neither is the irq_work that starts a recheck.
 *
 * An operation that no longer points to pmcyc's wrapper is left as it is, because the function that
 * was saved for it may belong to a module that has since been unloaded.
 */
void pmcyc_hooks_exit(void)
{
	unsigned int cpu;

	unregister_module_notifier(&module_watch);
	for_each_possible_cpu(cpu) {
		struct arm_pmu *pmu = per_cpu(pmcyc_cpus, cpu).pmu;

		if (!pmu)
			continue;
		cmpxchg(&pmu->pmu.add, hook_add, driver.add);
		cmpxchg(&pmu->pmu.del, hook_del, driver.del);
		cmpxchg(&pmu->start, hook_start, driver.start);
		cmpxchg(&pmu->handle_irq, hook_handle_irq, driver.handle_irq);
		cmpxchg(&pmu->write_counter, hook_write_counter, driver.write_counter);
	}
	/*
	 * Wait for wrappers that are still running. They run with interrupts off, so a CPU handles
	 * this IPI only after it has left them. An RCU grace period would not do, because RCU
	 * ignores idle CPUs, and wrappers also run on the way out of idle.
	 */
	kick_all_cpus_sync();
	irq_work_sync(&recheck_work);
}
