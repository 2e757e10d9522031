// SPDX-License-Identifier: GPL-2.0-only
/* The module holds each CPU's PMCCNTR through a pinned perf event, which this file manages. */
#include "module.h"

#include <linux/rcupdate.h>
#include <linux/smp.h>

#define CONFIG1_64_BIT BIT(0)

/* The value of event->owner for an event that the kernel created. perf does not export it. */
#define OWNER_KERNEL ((void *)-1L)

#define CODE_CACHE_REFILL 0x03
#define CODE_MASK GENMASK(15, 0)

/* Returns the counter index that the driver would give this event if no counter were in use. */
static int first_index(struct perf_event *event)
{
	struct arm_pmu *pmu = to_arm_pmu(event->pmu);
	/*
	 * Start from a copy of the real structure, because the driver may store more in it than
	 * which counters are in use.
	 */
	struct pmu_hw_events empty = *per_cpu_ptr(pmu->hw_events, event->cpu);

	bitmap_zero(empty.used_mask, ARMPMU_MAX_HWEVENTS);
	return pmu->get_event_idx(&empty, event);
}

/*
 * PMCCNTR has index 0 in some kernels and 31 in others, and no version number or macro says which.
 * So ask the driver where it would place a cycles event, and where a cache-refill event. If the
 * answers differ, the first is PMCCNTR's index. If they are the same, return -1.
 */
static int find_cycle_index(struct perf_event *event)
{
	const unsigned long config = event->hw.config_base;
	const int idx = first_index(event);
	int other;

	event->hw.config_base = (config & ~CODE_MASK) | CODE_CACHE_REFILL;
	other = first_index(event);
	event->hw.config_base = config;
	return idx != other ? idx : -1;
}

/* Must be called from a kernel thread on the CPU that pc describes. */
static enum pmcyc_state create_event(struct pmcyc_cpu *pc)
{
	const unsigned int version = pmcyc_pmu_version();
	/*
	 * Create the event disabled, because the wrappers in hooks.c must be able to recognise it
	 * in pc->event before it first starts.
	 */
	struct perf_event_attr attr = {
		.type = PERF_TYPE_HARDWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_HW_CPU_CYCLES,
		.config1 = CONFIG1_64_BIT,
		.pinned = 1,
		.disabled = 1,
	};
	struct perf_event *event;

	if (version == PMUVER_NONE || version == PMUVER_VENDOR)
		return PMCYC_STATE_NO_PMU;
	if (pmcyc_inject_fault())
		return PMCYC_STATE_FAILED;

	event = perf_event_create_kernel_counter(&attr, smp_processor_id(), NULL, NULL, NULL);
	if (IS_ERR(event))
		return PTR_ERR(event) == -ENOENT ? PMCYC_STATE_NO_DRIVER : PMCYC_STATE_FAILED;
	if (pmcyc_hooks_attach(to_arm_pmu(event->pmu))) {
		perf_event_release_kernel(event);
		return PMCYC_STATE_FAILED;
	}

	/*
	 * On PMUv3p9, while a task uses perf's user-space reads, the counters of events without
	 * this flag read as 0. This is untested, because QEMU has no PMUv3p9.
	 */
	if (version >= PMUVER_V3P9)
		event->hw.flags |= PMCYC_USER_READ_FLAG;
	pc->cycle_idx = find_cycle_index(event);
	WRITE_ONCE(pc->pmu, to_arm_pmu(event->pmu));
	WRITE_ONCE(pc->event, event);
	return PMCYC_STATE_OFF;
}

/*
 * Returns the event on counter idx if that event is a rival, or else NULL. A rival is another
 * CPU-wide event in a pinned group, which can keep the module's event off PMCCNTR. This may be
 * called from any CPU.
 */
static const struct perf_event *rival_at(const struct pmcyc_cpu *pc, unsigned int idx)
{
	const struct pmu_hw_events *hw = per_cpu_ptr(pc->pmu->hw_events, pc->event->cpu);
	const struct perf_event *event = READ_ONCE(hw->events[idx]);

	RCU_LOCKDEP_WARN(!rcu_read_lock_held(), "a rival is freed by RCU");
	if (!event || event == pc->event || (event->attach_state & PERF_ATTACH_TASK))
		return NULL;
	return READ_ONCE(event->group_leader)->attr.pinned ? event : NULL;
}

/*
 * Returns the sum of the rivals' IDs, or 0 if there is no rival. The sum changes when a rival is
 * added or removed.
 */
static u64 rivals(const struct pmcyc_cpu *pc)
{
	unsigned int idx;
	u64 sum = 0;

	rcu_read_lock();
	for (idx = 0; idx < ARMPMU_MAX_HWEVENTS; idx++) {
		const struct perf_event *event = rival_at(pc, idx);

		sum += event ? event->id : 0;
	}
	rcu_read_unlock();
	return sum;
}

/*
 * Stores in pc->holder who owns the rival on PMCCNTR. If PMCCNTR has no rival on it, names the
 * owner of a rival on another counter, which crowds the module's event out of the PMU.
 */
static void name_holder(struct pmcyc_cpu *pc)
{
	const struct task_struct *owner = NULL;
	const struct perf_event *event;
	unsigned int idx;

	spin_lock(&pmcyc_status_lock);
	rcu_read_lock();
	event = rival_at(pc, pc->cycle_idx);
	for (idx = 0; !event && idx < ARMPMU_MAX_HWEVENTS; idx++)
		event = rival_at(pc, idx);
	if (event)
		owner = READ_ONCE(event->owner);

	if (owner == OWNER_KERNEL)
		strscpy(pc->holder, "kernel", sizeof(pc->holder));
	else if (owner)
		snprintf(pc->holder, sizeof(pc->holder), "%d %*pE", owner->tgid,
			 (int)strnlen(owner->comm, TASK_COMM_LEN), owner->comm);
	else
		strscpy(pc->holder, "unknown", sizeof(pc->holder));
	rcu_read_unlock();
	spin_unlock(&pmcyc_status_lock);
}

/*
 * Returns whether the rivals have gone or changed since the last claim failed. This only reads
 * memory, so polling for a taken counter never interrupts that counter's CPU.
 */
bool pmcyc_counter_worth_claiming(const struct pmcyc_cpu *pc)
{
	const u64 now = rivals(pc);

	pmcyc_assert_locked();
	return !now || now != pc->rivals;
}

static void read_counting(void *counting)
{
	*(bool *)counting = __this_cpu_read(pmcyc_cpus.counting);
}

/*
 * Returns whether the module's event is on PMCCNTR.
 *
 * When perf reschedules events, it removes them all and adds them again, so another CPU can see
 * pc->counting false for a moment. perf does that with interrupts off, so a read from an IPI gets
 * the settled value. To spare isolated CPUs, the IPI is sent only if the first read gives false.
 */
bool pmcyc_counter_is_ours(struct pmcyc_cpu *pc)
{
	bool counting = READ_ONCE(pc->counting);

	pmcyc_assert_locked();
	if (!counting)
		smp_call_function_single(pc->event->cpu, read_counting, &counting, true);
	return counting;
}

/*
 * Tries to put the module's event on PMCCNTR, and returns the CPU's new state. If the event does
 * not exist yet, the caller must be a kernel thread on that CPU.
 */
enum pmcyc_state pmcyc_counter_claim(struct pmcyc_cpu *pc)
{
	pmcyc_assert_locked();
	if (!pc->event) {
		const enum pmcyc_state state = create_event(pc);

		if (!pc->event)
			return state;
	}
	if (pc->cycle_idx < 0)
		return PMCYC_STATE_WITHHELD;

	/*
	 * Another event may have taken PMCCNTR while access was off or the CPU was offline. If the
	 * module is entitled to PMCCNTR, reserving it makes that event move to another counter.
	 */
	WRITE_ONCE(pc->reserved, pc->entitled);
	perf_event_enable(pc->event);
	if (pmcyc_counter_is_ours(pc)) {
		pc->entitled = true;
		WRITE_ONCE(pc->reserved, true);
		smp_call_function_single(pc->event->cpu, pmcyc_registers_restore, NULL, true);
		return PMCYC_STATE_ON;
	}

	/*
	 * The module's event did not get PMCCNTR. On any other counter it would only take room from
	 * other perf events, so disable it.
	 */
	pmcyc_counter_release(pc);
	pc->rivals = rivals(pc);
	name_holder(pc);
	return PMCYC_STATE_TAKEN;
}

/* Gives up PMCCNTR, after restoring the PMU's registers so that perf is left with a working PMU. */
void pmcyc_counter_release(struct pmcyc_cpu *pc)
{
	pmcyc_assert_locked();
	WRITE_ONCE(pc->reserved, false);
	if (!pc->event)
		return;
	smp_call_function_single(pc->event->cpu, pmcyc_registers_restore, NULL, true);
	perf_event_disable(pc->event);
}

void pmcyc_counter_destroy(struct pmcyc_cpu *pc)
{
	struct perf_event *event = pc->event;

	pmcyc_counter_release(pc);
	if (!event)
		return;
	pc->base += local64_read(&event->count);
	WRITE_ONCE(pc->event, NULL);

	/*
	 * create_event() may have set this flag directly, so perf never counted the event among
	 * those with user-space reads. Clear the flag, or perf would decrement that count on
	 * release.
	 */
	event->hw.flags &= ~PMCYC_USER_READ_FLAG;
	perf_event_release_kernel(event);
}
