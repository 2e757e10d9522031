// SPDX-License-Identifier: MIT
#include "counter.h"

static uint64_t rise(uint64_t from, uint64_t to)
{
	return to > from ? to - from : 0;
}

struct advance counter_advance(struct counter *counter, struct pmcyc_event_totals now)
{
	const struct pmcyc_scaled scaled = pmcyc_scale_count(counter->last, now);
	struct advance step = {
		.enabled_ns = rise(counter->last.enabled, now.enabled),
		.running_ns = rise(counter->last.running, now.running),
	};

	counter->last = now;
	if (!step.running_ns) {
		counter->owed_ns += step.enabled_ns;
		return step;
	}
	if (step.enabled_ns < step.running_ns)
		step.enabled_ns = step.running_ns;
	step.count = scaled.count;
	step.total = step.count + step.count * ((double)counter->owed_ns / (double)step.enabled_ns);
	counter->owed_ns = 0;
	return step;
}
