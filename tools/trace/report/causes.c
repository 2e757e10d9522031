// SPDX-License-Identifier: MIT
#include "causes.h"

#include <math.h>

void causes_hold(struct causes *causes, const struct ended_gap *gap)
{
	causes->gap = *gap;
	causes->delays.all.count = 0;
	causes->is_held = true;
	/*
	 * A gap that does not end in a sync has no context switch, and the recorder reports each
	 * interrupt in it. So its list of delays is complete even without an EVENT_DELAYS_END.
	 */
	causes->is_whole = !gap->is_sync;
}

void causes_take(struct causes *causes, struct stack *stack, const struct event *event)
{
	const uint64_t value = LOW_BITS(event->head, VALUE_BITS);
	const uint32_t cause = delay_cause(event->stamp);
	struct ended_gap *gap = &causes->gap;
	double on_cpu;

	causes->is_whole = event->head >> VALUE_BITS == EVENT_DELAYS_END;
	if (!causes->is_whole) {
		const uint64_t ticks = pmcyc_delay_growth_(
			&causes->seen.entries[delay_index(event->stamp) % PMCYC_DELAYS],
			event_head((enum event_type)cause, value), delay_ticks(event->stamp));

		if (causes->is_held && cause >= PMCYC_CAUSE_INTERRUPT &&
		    cause <= PMCYC_CAUSE_ASLEEP)
			shares_add(&causes->delays,
				   (struct share){ cause, value, (double)ticks, 0 });
		return;
	}
	stack->knows_causes = true;
	on_cpu = pmcyc_cycles_on_cpu_(&causes->seen, gap->counted, event->stamp, value);
	if (gap->switched) {
		gap->has_counts &= on_cpu >= 0;
		gap->own.cycles = on_cpu - gap->overhead_cycles;
	}
}

void causes_settle(struct causes *causes, struct stack *stack, const struct speed *speed,
		   double ns_per_tick)
{
	const struct ended_gap *gap = &causes->gap;
	const bool is_tracked = stack->knows_causes && causes->is_whole;
	const bool has_cycles = gap->has_counts && (is_tracked || !gap->switched);
	struct pmcyc_stretch_ stretch = {
		.ticks = gap->own.ticks,
		.cycles = has_cycles ? fmax(gap->own.cycles, 0) : -1,
		.rate = { gap->ratio, speed->from_marks ? speed->rate.error : PROBE_ERROR },
		.noise = speed->noise + gap->overhead_cycles / gap->ratio,
		.is_tracked = is_tracked
	};
	double scale;

	causes->is_held = false;
	causes->delays.all.count *= is_tracked;
	array_for_each(delay, causes->delays.all)
		stretch.parts[delay->kind] += delay->amount;
	scale = pmcyc_divide_stretch_(&stretch);

	array_for_each(delay, causes->delays.all)
		stack_add_share(stack, (struct share){ delay->kind, delay->name,
						       delay->amount * scale * ns_per_tick, 0 });
	if (stretch.parts[PMCYC_CAUSE_PAUSED] > 0)
		stack_add_share(stack,
				(struct share){ PMCYC_CAUSE_PAUSED, 0,
						stretch.parts[PMCYC_CAUSE_PAUSED] * ns_per_tick,
						0 });
	/*
	 * Without the kernel module, all of a call's remaining time is reported as unknown anyway.
	 */
	if (stack->knows_causes && stretch.parts[PMCYC_CAUSE_UNKNOWN] > 0)
		stack_add_share(stack,
				(struct share){ PMCYC_CAUSE_UNKNOWN, 0,
						stretch.parts[PMCYC_CAUSE_UNKNOWN] * ns_per_tick,
						0 });
}
