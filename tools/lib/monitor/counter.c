// SPDX-License-Identifier: MIT
#include "counter.h"

static uint64_t rise(uint64_t from, uint64_t to)
{
	return to > from ? to - from : 0;
}

struct advance counter_advance(struct counter *counter, struct pmcyc_tally_ now)
{
	const double raw = (double)rise(counter->last.count, now.count);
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
	step.count = raw * ((double)step.enabled_ns / (double)step.running_ns);
	step.total = step.count + raw * ((double)counter->owed_ns / (double)step.running_ns);
	counter->owed_ns = 0;
	return step;
}
