// SPDX-License-Identifier: GPL-2.0-only
/*
 * Wrappers around the PMU driver's operations. They keep one invariant: user
 * space has our access bits exactly while our event is on PMCCNTR.
 *
 * Every wrapper runs with interrupts off, some in pseudo-NMI or on the way out
 * of idle, so none takes a lock.
 */
#include "module.h"

#include <linux/smp.h>
#include <asm/sysreg.h>

#define USERENR_CYCLES BIT(2) /* CR */
#define USERENR_ALL GENMASK(3, 0) /* EN, SW, CR, ER */

DEFINE_PER_CPU(struct pmcyc_cpu, pmcyc_cpus);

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
 * The only writer of PMUSERENR_EL0. perf owns it too, for its own user reads,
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
	return true;
}

static u64 access_bits(void)
{
	return pmcyc_full_access ? USERENR_ALL : USERENR_CYCLES;
}

static bool grant(void)
{
	return __this_cpu_read(pmcyc_cpus.counting) && update_access(0, access_bits());
}

/* With interrupts off: opens access if it should be open. True if it was not. */
bool pmcyc_access_repair(void)
{
	if (!grant())
		return false;
	__this_cpu_inc(pmcyc_cpus.repairs);
	return true;
}

/*
 * Leaves this CPU with our bits if we count, and with nobody else's. Call it
 * from a kernel thread: then no vCPU is loaded, whose saved value KVM would put
 * back over ours, and no task needs perf's bits.
 */
void pmcyc_access_reset(void)
{
	unsigned long flags;

	local_irq_save(flags);
	update_access(U64_MAX, 0);
	grant();
	local_irq_restore(flags);
}

/*
 * perf places pinned events oldest first, so an older one could push ours off
 * PMCCNTR. While such an event is placed, the counter looks busy, and it gets
 * another. It may still fill the PMU and keep ours out: look afterwards.
 */
static int add_ahead_of_ours(struct perf_event *event, int flags)
{
	unsigned long *used = this_cpu_ptr(to_arm_pmu(event->pmu)->hw_events)->used_mask;
	const bool was_busy = test_and_set_bit(PMCYC_CYCLE_IDX, used);
	const int err = driver.add(event, flags);

	/* The driver's start() expects an event behind each bit. */
	if (!was_busy)
		clear_bit(PMCYC_CYCLE_IDX, used);
	irq_work_queue(&recheck_work);
	return err;
}

static int hook_add(struct perf_event *event, int flags)
{
	struct pmcyc_cpu *pc = this_cpu_ptr(&pmcyc_cpus);
	int err;

	if (event != READ_ONCE(pc->event)) {
		if (READ_ONCE(pc->reserved) && !pc->counting)
			return add_ahead_of_ours(event, flags);
		return driver.add(event, flags);
	}

	err = driver.add(event, flags);
	WRITE_ONCE(pc->counting, !err && event->hw.idx == PMCYC_CYCLE_IDX);
	return err;
}

static void hook_del(struct perf_event *event, int flags)
{
	struct pmcyc_cpu *pc = this_cpu_ptr(&pmcyc_cpus);

	if (event == READ_ONCE(pc->event) && pc->counting) {
		WRITE_ONCE(pc->counting, false);
		update_access(access_bits(), 0);
	}
	driver.del(event, flags);
}

/* The driver's start() rewrites PMUSERENR, after scheduling and after idle. */
static void hook_start(struct arm_pmu *pmu)
{
	driver.start(pmu);
	grant();
}

/* Its interrupt handler calls start() directly, past the wrapper. */
static irqreturn_t hook_handle_irq(struct arm_pmu *pmu)
{
	const irqreturn_t handled = driver.handle_irq(pmu);

	grant();
	return handled;
}

/*
 * Each time perf starts an event, it loads the counter with minus the period.
 * Ours goes on from its total instead: it starts at zero and never goes back.
 */
static void hook_write_counter(struct perf_event *event, u64 value)
{
	const struct pmcyc_cpu *pc = this_cpu_ptr(&pmcyc_cpus);

	if (event == READ_ONCE(pc->event) && event->hw.idx == PMCYC_CYCLE_IDX) {
		value = pc->base + local64_read(&event->count);
		local64_set(&event->hw.prev_count, value);
	}
	driver.write_counter(event, value);
}

/* "recheck" is called soon after another event may have pushed ours off the PMU. */
void pmcyc_hooks_init(void (*recheck)(struct irq_work *work))
{
	init_irq_work(&recheck_work, recheck);
}

/* Fails with EBUSY if someone else has wrapped one PMU and not another. */
int pmcyc_hooks_attach(struct arm_pmu *pmu)
{
	if (pmu->start == hook_start)
		return 0;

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

/* Call it once all our events are gone. On return, no wrapper or recheck runs. */
void pmcyc_hooks_detach_all(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		struct arm_pmu *pmu = per_cpu(pmcyc_cpus, cpu).pmu;

		if (!pmu)
			continue;
		WRITE_ONCE(pmu->pmu.add, driver.add);
		WRITE_ONCE(pmu->pmu.del, driver.del);
		WRITE_ONCE(pmu->start, driver.start);
		WRITE_ONCE(pmu->handle_irq, driver.handle_irq);
		WRITE_ONCE(pmu->write_counter, driver.write_counter);
	}
	/* An IPI waits for interrupts to come on, also in idle, which RCU ignores. */
	kick_all_cpus_sync();
	irq_work_sync(&recheck_work);
}
