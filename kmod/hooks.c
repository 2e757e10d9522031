// SPDX-License-Identifier: GPL-2.0-only
/*
 * Wrappers around the PMU driver's operations. They keep our event on PMCCNTR, and
 * tell access.c whenever it comes or goes, or the driver has rewritten PMUSERENR.
 *
 * Every wrapper runs with interrupts off, some in pseudo-NMI or on the way out
 * of idle, so none takes a lock.
 */
#include "module.h"

#include <linux/smp.h>

/* perf may hold the run queue's lock in a wrapper, so no other work can be queued there. */
static struct irq_work recheck_work;

/* All PMUv3 instances share one driver, and so these. */
static struct {
	int (*add)(struct perf_event *event, int flags);
	void (*del)(struct perf_event *event, int flags);
	void (*start)(struct arm_pmu *pmu);
	irqreturn_t (*handle_irq)(struct arm_pmu *pmu);
	void (*write_counter)(struct perf_event *event, u64 value);
} driver;

/*
 * perf places pinned events oldest first, so an older one could push ours off
 * PMCCNTR. While such an event is placed, the counter looks busy, and it gets
 * another. It may still fill the PMU and keep ours out: look afterwards.
 */
static int add_ahead_of_ours(const struct pmcyc_cpu *pc, struct perf_event *event, int flags)
{
	unsigned long *used = this_cpu_ptr(to_arm_pmu(event->pmu)->hw_events)->used_mask;
	const bool was_busy = test_and_set_bit(pc->cycle_idx, used);
	int err = driver.add(event, flags);

	if (!was_busy) {
		/* The driver's start() expects an event behind each bit. */
		clear_bit(pc->cycle_idx, used);
		/* If there is no other counter, perf's numbers come before ours. */
		if (err)
			err = driver.add(event, flags);
	}
	/* The running thread's clocks must check again; one may be between its check and its read. */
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

/* The driver's start() rewrites PMUSERENR, after scheduling and after idle. */
static void hook_start(struct arm_pmu *pmu)
{
	driver.start(pmu);
	pmcyc_access_after_start();
}

/* Its interrupt handler calls start() directly, past the wrapper. */
static irqreturn_t hook_handle_irq(struct arm_pmu *pmu)
{
	const irqreturn_t handled = driver.handle_irq(pmu);

	pmcyc_access_after_start();
	return handled;
}

/*
 * Each time perf starts an event, it loads the counter with minus the period.
 * Ours goes on from its total instead: it starts at zero and never goes back.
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

/* A module that wraps our wrappers calls our code, so we stay loaded until it has gone. */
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

/* "recheck" is called soon after another event may have pushed ours off the PMU. */
void pmcyc_hooks_init(void (*recheck)(struct irq_work *work))
{
	init_irq_work(&recheck_work, recheck);
	register_module_notifier(&module_watch);
}

/* Fails with EBUSY if someone else has wrapped one PMU and not another. */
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
		/* Every CPU must see these before it can see a wrapper. */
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
 * Call it once all our events are gone. On return, no wrapper or recheck runs. An
 * operation that is not ours stays: what we saved for it may have been unloaded.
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
	/* An IPI waits for interrupts to come on, also in idle, which RCU ignores. */
	kick_all_cpus_sync();
	irq_work_sync(&recheck_work);
}
