// SPDX-License-Identifier: GPL-2.0-only
/*
 * Stands for another module that wraps the PMU driver's start(), or leaves the divider on.
 * With no_guests=1, the driver refuses events that lack exclude_guest, as Apple's older one does.
 */
#include <linux/module.h>
#include <linux/perf/arm_pmu.h>
#include <linux/smp.h>

static struct arm_pmu *pmu;
static void (*found)(struct arm_pmu *pmu);
static int (*found_filter)(struct hw_perf_event *event, struct perf_event_attr *attr);
static bool divide, no_guests;
module_param(divide, bool, 0);
module_param(no_guests, bool, 0);

static void start(struct arm_pmu *own)
{
	found(own);
}

static int set_event_filter(struct hw_perf_event *event, struct perf_event_attr *attr)
{
	return no_guests && !attr->exclude_guest ? -EOPNOTSUPP : found_filter(event, attr);
}

static void set_divider(void *unused)
{
	write_sysreg(9, pmcr_el0);
}

static int __init other_init(void)
{
	struct perf_event_attr attr = { .size = sizeof(attr), .disabled = 1 };
	struct perf_event *event = perf_event_create_kernel_counter(&attr, 0, NULL, NULL, NULL);

	if (IS_ERR(event))
		return PTR_ERR(event);
	pmu = to_arm_pmu(event->pmu);
	perf_event_release_kernel(event);
	found = pmu->start;
	found_filter = pmu->set_event_filter;
	kick_all_cpus_sync();
	WRITE_ONCE(pmu->start, start);
	WRITE_ONCE(pmu->set_event_filter, set_event_filter);
	if (divide)
		on_each_cpu(set_divider, NULL, true);
	return 0;
}

static void __exit other_exit(void)
{
	WRITE_ONCE(pmu->start, found);
	WRITE_ONCE(pmu->set_event_filter, found_filter);
	kick_all_cpus_sync();
}

module_init(other_init);
module_exit(other_exit);
MODULE_DESCRIPTION("Wraps the PMU driver, for pmcyc's tests");
MODULE_LICENSE("GPL");
