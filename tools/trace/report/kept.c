// SPDX-License-Identifier: MIT
#include "kept.h"

#include <math.h>

static bool is_figure(double value)
{
	return fabs(value) < 0x1p62;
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
			stack_remove(replay, stack, stack->calls.count - 1 - (size_t)above,
				     !(mark->flags & KEPT_UNFINISHED));
		else
			replay->unmatched++;
	}
	return true;
}
