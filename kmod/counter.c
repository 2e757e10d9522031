// SPDX-License-Identifier: GPL-2.0-only
/* The pinned perf event through which one CPU's PMCCNTR is held. */
#include "module.h"

#include <linux/rcupdate.h>
#include <linux/smp.h>

#define CONFIG1_64_BIT BIT(0)

/* perf's private mark for an event that the kernel itself created. */
#define OWNER_KERNEL ((void *)-1L)

#define CODE_CACHE_REFILL 0x03
#define CODE_MASK GENMASK(15, 0)

/* The index that the driver would give this event on an empty PMU. */
static int first_index(struct perf_event *event)
{
	struct arm_pmu *pmu = to_arm_pmu(event->pmu);
	/* It starts as a copy, because the driver may keep more there than the counters in use. */
	struct pmu_hw_events empty = *per_cpu_ptr(pmu->hw_events, event->cpu);

	bitmap_zero(empty.used_mask, ARMPMU_MAX_HWEVENTS);
	return pmu->get_event_idx(&empty, event);
}

/*
 * Kernels number PMCCNTR 0 or 31, and no version or macro tells which. So ask the
 * driver: it is the counter that cycles get, and another event does not.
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

/* From a kernel thread on the CPU. */
static enum pmcyc_state create_event(struct pmcyc_cpu *pc)
{
	const unsigned int version = pmcyc_pmu_version();
	/* Disabled, because the wrappers must know it before it first starts. */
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
	 * On PMUv3p9, while a task uses perf's user read, counters without this
	 * flag read as 0. Untested: QEMU has no such PMU.
	 */
	if (version >= PMUVER_V3P9)
		event->hw.flags |= PMCYC_USER_READ_FLAG;
	pc->cycle_idx = find_cycle_index(event);
	WRITE_ONCE(pc->pmu, to_arm_pmu(event->pmu));
	WRITE_ONCE(pc->event, event);
	return PMCYC_STATE_OFF;
}

/* From any CPU: the event on a counter if it is a rival, one that can keep ours out. */
static const struct perf_event *rival_at(const struct pmcyc_cpu *pc, unsigned int idx)
{
	const struct pmu_hw_events *hw = per_cpu_ptr(pc->pmu->hw_events, pc->event->cpu);
	const struct perf_event *event = READ_ONCE(hw->events[idx]);

	RCU_LOCKDEP_WARN(!rcu_read_lock_held(), "a rival is freed by RCU");
	if (!event || event == pc->event || (event->attach_state & PERF_ATTACH_TASK))
		return NULL;
	return READ_ONCE(event->group_leader)->attr.pinned ? event : NULL;
}

/* Changes when a rival comes or goes, and is 0 if there is none. */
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

/* Names the rival on PMCCNTR or, failing that, one that crowds ours out. */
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

/* Reads memory only, so that waiting for a counter never disturbs its CPU. */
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
 * Whether our event is on PMCCNTR. perf takes every event off and puts it back when it
 * reschedules, so another CPU can see "counting" false for a moment. perf has interrupts off
 * meanwhile, so an IPI sees the lasting value. It is sent only then, to spare isolated CPUs.
 */
bool pmcyc_counter_is_ours(struct pmcyc_cpu *pc)
{
	bool counting = READ_ONCE(pc->counting);

	pmcyc_assert_locked();
	if (!counting)
		smp_call_function_single(pc->event->cpu, read_counting, &counting, true);
	return counting;
}

/* Returns the CPU's new state. With no event yet, call it from a kernel thread on the CPU. */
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

	/* An event that took the counter while we were off or offline moves to another. */
	WRITE_ONCE(pc->reserved, pc->entitled);
	perf_event_enable(pc->event);
	if (pmcyc_counter_is_ours(pc)) {
		pc->entitled = true;
		WRITE_ONCE(pc->reserved, true);
		smp_call_function_single(pc->event->cpu, pmcyc_registers_restore, NULL, true);
		return PMCYC_STATE_ON;
	}

	/* On any other counter, our event would only be in perf's way. */
	pmcyc_counter_release(pc);
	pc->rivals = rivals(pc);
	name_holder(pc);
	return PMCYC_STATE_TAKEN;
}

/* Frees the counter, and leaves perf a PMU that works. */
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

	/* perf did not count us among its user readers, and must not uncount us. */
	event->hw.flags &= ~PMCYC_USER_READ_FLAG;
	perf_event_release_kernel(event);
}
