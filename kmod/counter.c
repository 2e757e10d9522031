// SPDX-License-Identifier: GPL-2.0-only
/* The pinned perf event through which one CPU's PMCCNTR is held. */
#include "module.h"

#include <linux/bitfield.h>
#include <linux/rcupdate.h>
#include <asm/sysreg.h>

#define DFR0_PMUVER GENMASK(11, 8)
#define PMUVER_NONE 0x0
#define PMUVER_V3P9 0x9
#define PMUVER_VENDOR 0xf
#define CONFIG1_64_BIT BIT(0)

/* perf's private mark for an event that the kernel itself created. */
#define OWNER_KERNEL ((void *)-1L)

static enum pmcyc_state create_event(struct pmcyc_cpu *pc)
{
	const unsigned int version = FIELD_GET(DFR0_PMUVER, read_sysreg(id_aa64dfr0_el1));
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
	pc->pmu = to_arm_pmu(event->pmu);
	WRITE_ONCE(pc->event, event);
	return PMCYC_STATE_OFF;
}

/* Under RCU, from any CPU: the event on a counter if it is a rival, one that can keep ours out. */
static const struct perf_event *rival_at(const struct pmcyc_cpu *pc, unsigned int idx)
{
	const struct pmu_hw_events *hw = per_cpu_ptr(pc->pmu->hw_events, pc->event->cpu);
	const struct perf_event *event = READ_ONCE(hw->events[idx]);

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

	rcu_read_lock();
	event = rival_at(pc, PMCYC_CYCLE_IDX);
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
}

/* Reads memory only, so that waiting for a counter never disturbs its CPU. */
bool pmcyc_counter_worth_claiming(const struct pmcyc_cpu *pc)
{
	const u64 now = rivals(pc);

	return !now || now != pc->rivals;
}

/* From a kernel thread on the CPU. Returns the CPU's new state. */
enum pmcyc_state pmcyc_counter_claim(struct pmcyc_cpu *pc)
{
	bool elsewhere;
	bool rivalled;

	if (!pc->event) {
		const enum pmcyc_state state = create_event(pc);

		if (!pc->event)
			return state;
	}

	rivalled = rivals(pc);
	perf_event_enable(pc->event);
	if (READ_ONCE(pc->counting)) {
		WRITE_ONCE(pc->reserved, true);
		pmcyc_access_reset();
		return PMCYC_STATE_ON;
	}

	/* On any other counter, our event would only be in perf's way. */
	elsewhere = READ_ONCE(pc->event->state) == PERF_EVENT_STATE_ACTIVE;
	pmcyc_counter_release(pc);
	pc->rivals = rivals(pc);
	if (elsewhere && !rivalled && !pc->rivals)
		return PMCYC_STATE_WITHHELD;
	name_holder(pc);
	return PMCYC_STATE_TAKEN;
}

/* From a kernel thread on the CPU: closes access and frees the counter. */
void pmcyc_counter_release(struct pmcyc_cpu *pc)
{
	if (!pc->event)
		return;
	WRITE_ONCE(pc->reserved, false);
	perf_event_disable(pc->event);
	pmcyc_access_reset();
}

/*
 * From a kernel thread on the CPU. The reservation stands, so that the NMI
 * watchdog, which comes online before us, does not get the counter then.
 */
void pmcyc_counter_destroy(struct pmcyc_cpu *pc)
{
	struct perf_event *event = pc->event;

	if (!event)
		return;
	perf_event_disable(event);
	pmcyc_access_reset();
	pc->base += local64_read(&event->count);
	WRITE_ONCE(pc->event, NULL);

	/* perf did not count us among its user readers, and must not uncount us. */
	event->hw.flags &= ~PMCYC_USER_READ_FLAG;
	perf_event_release_kernel(event);
}
