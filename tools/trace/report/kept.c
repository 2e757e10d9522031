// SPDX-License-Identifier: MIT
#include "kept.h"

#include <math.h>

static bool is_figure(double value)
{
	return fabs(value) < 0x1p62;
}

static void take_exit(struct replay *replay, struct stack *stack, const struct kept_mark *mark)
{
	const size_t depth = stack->calls.count - 1 - (size_t)LOW_BITS(mark->head, VALUE_BITS);
	struct call *call = &stack->calls.items[depth];

	shares_add_all(&call->shares, &stack->kept_shares);
	call->has_own_shares = true;
	stack->knows_causes = mark->flags & KEPT_KNOWS_CAUSES;
	stack_remove(replay, stack, depth, !(mark->flags & KEPT_UNFINISHED));
	/* A call that ends without an exit mark has no shares either, so its causes are unknown. */
	stack->knows_causes = false;
}

bool kept_replay(struct replay *replay, struct stack *stack, const struct kept_mark *marks,
		 size_t size, bool follows)
{
	if (!follows)
		stack_finish(replay, stack);
	for (const struct kept_mark *mark = marks; mark < marks + size / sizeof(*marks); mark++) {
		const uint64_t type = mark->head >> VALUE_BITS,
			       above = LOW_BITS(mark->head, VALUE_BITS);

		if (!is_figure(mark->cycles) || !is_figure(mark->ns) ||
		    !is_figure(mark->subtracted) || !is_figure(mark->away_ns))
			return false;
		if (type == EVENT_FRAME && mark->ns >= 0) {
			stack_add_frame(replay, stack, mark);
			continue;
		}
		if (type == EVENT_DELAY && mark->flags < SHARE_EVENT + MOST_EVENTS) {
			shares_add(&stack->kept_shares,
				   (struct share){ mark->flags, above, mark->ns, mark->cycles });
			continue;
		}
		if (follows && mark->flags & KEPT_RESTATED)
			continue;
		stack_charge(replay, stack, mark->cycles, mark->ns,
			     mark->cycles + mark->subtracted);
		stack->now.away_ns += mark->away_ns;
		stack->now.switches += mark->switched;
		stack->ticks = mark->ticks;
		stack->cpu = mark->cpu;
		if (type == EVENT_ENTER || type == EVENT_BEGIN || type == EVENT_BEGIN_AT)
			stack_push(replay, stack, mark->head, 0,
				   mark->flags & (KEPT_INHERITED | KEPT_RESTATED));
		else if (type != EVENT_EXIT)
			return false;
		else if (above < stack->calls.count)
			take_exit(replay, stack, mark);
		else
			replay->unmatched++;
		stack->kept_shares.all.count = 0;
	}
	return true;
}
