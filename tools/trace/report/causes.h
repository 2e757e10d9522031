/* SPDX-License-Identifier: MIT */
/*
 * Part of the replay: the causes of the delays in one thread's gaps. In the trace, a gap's delays
 * come after the event that ends the gap. So the gap is held until an event of another kind
 * arrives.
 */
#ifndef REPORT_CAUSES_H
#define REPORT_CAUSES_H

#include <pmcyc/impl/causes.h>

#include "overhead.h"
#include "stack.h"

/* What the player knows about a gap once it has read the event that ends the gap. */
struct ended_gap {
	struct gap own; /* without the overhead */
	double overhead_cycles;
	double ratio; /* the lower of the speeds at its two ends */
	bool has_counts; /* both ends have a cycle count, from a counter that includes the kernel */
	uint64_t counted; /* the difference of the two counts, which may be from different CPUs */
	bool is_sync, switched;
};

/* Zero it first, and free delays.all.items afterwards. */
struct causes {
	struct pmcyc_delays_seen_ seen;
	struct ended_gap gap;
	struct shares delays; /* the delays of the held gap, in ticks */
	bool is_held;
	bool is_whole; /* the kernel module's list of the gap's delays is complete */
};

void causes_hold(struct causes *causes, const struct ended_gap *gap);

/* Takes an EVENT_DELAY or an EVENT_DELAYS_END. */
void causes_take(struct causes *causes, struct stack *stack, const struct event *event);

/* Charges the delays of the held gap to the innermost call. */
void causes_settle(struct causes *causes, struct stack *stack, const struct speed *speed,
		   double ns_per_tick);

/*
 * Whether the cycle counter counted less time in a gap than the timer did, which suggests a pause.
 * For most gaps it did not, and they need no further analysis.
 */
static inline bool may_have_paused(const struct ended_gap *gap)
{
	return gap->has_counts &&
	       gap->own.ticks * gap->ratio - gap->own.cycles > gap->overhead_cycles;
}

#endif
