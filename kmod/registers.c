// SPDX-License-Identifier: GPL-2.0-only
/*
 * Detects and undoes changes to the PMU's registers. Other modules that enable the counter can
 * leave changes behind, and so can programs under access=full.
 */
#include "module.h"

#include <linux/bitfield.h>
#include <asm/sysreg.h>

#define PMCR_LONG_EVENTS BIT(7)
#define PMCR_CONTROLS GENMASK(7, 0)

unsigned int pmcyc_pmu_version(void)
{
	return FIELD_GET(GENMASK(11, 8), read_sysreg(id_aa64dfr0_el1));
}

/* Records in pc->health whether this CPU's cycle counter is stopped or divided by 64. */
void pmcyc_registers_check(void *unused)
{
	struct pmcyc_cpu *pc = this_cpu_ptr(&pmcyc_cpus);
	enum pmcyc_state found = PMCYC_STATE_ON;
	u64 pmcr;

	lockdep_assert_irqs_disabled();
	if (!pc->counting)
		return;
	pmcr = read_sysreg(pmcr_el0);
	if (!(pmcr & PMCR_ENABLE) || !(read_sysreg(pmcntenset_el0) & CYCLE_COUNTER_BIT) ||
	    read_sysreg(pmccfiltr_el0) & FILTER_EXCLUSIONS)
		found = PMCYC_STATE_STOPPED;
	else if (pmcr & PMCR_DIVIDE && !(pmcr & PMCR_LONG_CYCLES))
		found = PMCYC_STATE_DIVIDED;
	WRITE_ONCE(pc->health, found);
}

/*
 * Sets PMCR as the driver does when it resets the PMU, but without zeroing the counters. Then has
 * the driver program and enable the counter of each running perf event again.
 */
void pmcyc_registers_restore(void *unused)
{
	struct pmcyc_cpu *pc = this_cpu_ptr(&pmcyc_cpus);
	unsigned int idx;

	lockdep_assert_irqs_disabled();
	if (!pc->counting)
		return;
	write_sysreg((read_sysreg(pmcr_el0) & ~PMCR_CONTROLS) | PMCR_ENABLE | PMCR_LONG_CYCLES |
			     (pmcyc_pmu_version() >= PMUVER_V3P5 ? PMCR_LONG_EVENTS : 0),
		     pmcr_el0);
	for (idx = 0; idx < ARMPMU_MAX_HWEVENTS; idx++) {
		struct perf_event *event = this_cpu_ptr(pc->pmu->hw_events)->events[idx];

		if (event && !(event->hw.state & PERF_HES_STOPPED))
			pc->pmu->enable(event);
	}
	isb();
	WRITE_ONCE(pc->health, PMCYC_STATE_ON);
}
