/* SPDX-License-Identifier: MIT */
/* What an open clock has found out, in the form that other processes need to open taps: see tap.h. */
#ifndef PMCYC_IMPL_TAP_PLAN_H
#define PMCYC_IMPL_TAP_PLAN_H

#include "follow.h"

/* It holds only integers, because a tap does no floating-point arithmetic. Times are in ticks. */
struct pmcyc_tap_plan_ {
	uint64_t hz, tick_hz;
	uint64_t shortest_switch; /* no switch away and back fits into this time */
	uint64_t try_length,
		probe_gap; /* of one try of a probe, and the least between two probes */
	uint32_t source, counts, trapped;
	uint32_t watches_rseq_cs; /* the kernel clears that field at every context switch */
	uint32_t shows_rate; /* the counter sees all of the time between two readings */
	uint32_t pmus;
	struct {
		uint32_t type, code;
	} cycles[PMCYC_MAX_PMUS]; /* perf's event on each PMU */
};

static inline struct pmcyc_tap_plan_ pmcyc_tap_plan_of_(const struct pmcyc_clock *c)
{
	struct pmcyc_tap_plan_ plan;
	struct pmcyc_pmu pmus[PMCYC_MAX_PMUS];
	const int count = c->source.perf_events ? pmcyc_list_pmus_(pmus) : 0;

	memset(&plan, 0, sizeof(plan));
	plan.hz = c->speed.hz;
	plan.tick_hz = c->timer.hz;
	plan.shortest_switch = c->timer.shortest_switch;
	plan.try_length = (uint64_t)pmcyc_try_length_(&c->timer);
	plan.probe_gap = pmcyc_shortest_probe_gap_(&c->timer);
	plan.source = c->source.kind;
	plan.counts = c->source.counts;
	plan.trapped = c->source.trapped;
	plan.watches_rseq_cs = c->switches.section != NULL;
	plan.shows_rate = pmcyc_has_stretches_(c) && c->source.counts & PMCYC_COUNTS_KERNEL;
	for (; (int)plan.pmus < count; plan.pmus++) {
		plan.cycles[plan.pmus].type = pmus[plan.pmus].type;
		plan.cycles[plan.pmus].code = (uint32_t)pmcyc_cycles_code_(pmus[plan.pmus].name);
	}
	return plan;
}

static inline uint64_t pmcyc_tap_ticks_(const struct pmcyc_tap_plan_ *plan)
{
	return plan->source == PMCYC_SOURCE_CLOCK ? pmcyc_kernel_now_() : pmcyc_ticks();
}

/* What is needed to turn a tap's readings into cycles and times. */
struct pmcyc_tap_timing_ {
	double timer_reads; /* how often one reading reads the timer */
	double noise; /* how far the counter and the timer stray from each other, in ticks */
	uint64_t step; /* of the timer */
};

static inline struct pmcyc_tap_timing_ pmcyc_tap_timing_of_(const struct pmcyc_clock *c)
{
	/* In a read() of a perf event, the kernel reads the timer too. */
	const struct pmcyc_tap_timing_ timing = {
		c->source.by_call && c->source.counts & PMCYC_COUNTS_KERNEL ? 2.0 : 1.0,
		c->speed.slack / c->speed.rate.ratio, c->timer.step
	};

	return timing;
}

#endif
