// SPDX-License-Identifier: MIT
#include "slowest.h"

#include <math.h>
#include <stdlib.h>

#include "stack.h"

/* A thread's open calls each have a run of its callees, which begins at for_observer[0]. */
struct callees {
	ARRAY(struct callee) all;
	struct map places; /* by function and depth; an entry may be out of date */
};

struct search {
	struct slowest *slowest;
	size_t wanted;
	double least_ns; /* that a call needs */
	bool *eligible; /* by function */
	struct callees *threads;
};

static int slowest_first(const void *a, const void *b)
{
	const struct slow_call *x = a, *y = b;

	return x->ns != y->ns ? (x->ns > y->ns ? -1 : 1) :
				(x->ticks > y->ticks) - (x->ticks < y->ticks);
}

static void trim(struct search *search)
{
	struct slowest *slowest = search->slowest;

	if (slowest->calls.count)
		qsort(slowest->calls.items, slowest->calls.count, sizeof(struct slow_call),
		      slowest_first);
	while (slowest->calls.count > search->wanted) {
		search->least_ns = slowest->calls.items[--slowest->calls.count].ns;
		free(slowest->calls.items[slowest->calls.count].path);
	}
}

static void keep(struct search *search, struct slow_call call)
{
	*APPEND(search->slowest->calls) = call;
	if (search->slowest->calls.count > 2 * search->wanted)
		trim(search);
}

static void rank_callee(struct callee *longest, struct callee callee)
{
	for (int i = 0; i < SLOW_CALLEES && callee.calls; i++) {
		if (!longest[i].calls || callee.ns > longest[i].ns) {
			const struct callee moved = longest[i];

			longest[i] = callee;
			callee = moved;
		}
	}
}

static void keep_call(struct search *search, const struct stack *stack, size_t depth, size_t end,
		      bool finished)
{
	const struct call *call = &stack->calls.items[depth];
	const struct callee *all = search->threads[stack->thread].all.items;
	struct slow_call slow = {
		.function = call->function,
		.thread = stack->thread,
		.cpu = call->cpu,
		.last_cpu = stack->cpu,
		.ticks = call->start_ticks,
		.ns = call_ns(stack, call),
		.cycles = call_cycles(stack, call),
		.measured = stack->now.measured - call->start.measured,
		.away_ns = stack->now.away_ns - call->start.away_ns,
		.disturbed = stack->now.switches != call->start.switches,
		.finished = finished,
		.depth = (uint32_t)(depth < PATH_MAX_DEPTH ? depth : PATH_MAX_DEPTH),
	};

	slow.path = zeroed(slow.depth, sizeof(*slow.path));
	for (uint32_t i = 0; i < slow.depth; i++)
		slow.path[i] = stack->calls.items[i].function;
	slow.self_ns = slow.ns;
	for (size_t i = call->for_observer[0]; i < end; i++) {
		slow.self_ns -= all[i].ns;
		rank_callee(slow.callees, all[i]);
	}
	keep(search, slow);
}

static void on_entered(void *context, struct stack *stack)
{
	const struct search *search = context;

	stack->calls.items[stack->calls.count - 1].for_observer[0] =
		(uint32_t)search->threads[stack->thread].all.count;
}

static void on_leaving(void *context, struct stack *stack, size_t depth, bool finished)
{
	struct search *search = context;
	struct callees *callees = &search->threads[stack->thread];
	struct call *calls = stack->calls.items;
	const bool innermost = depth + 1 == stack->calls.count;
	const double ns = call_ns(stack, &calls[depth]);
	uint32_t place;

	if (search->eligible[calls[depth].function] && !calls[depth].inherited &&
	    ns > search->least_ns)
		keep_call(search, stack, depth,
			  innermost ? callees->all.count : calls[depth + 1].for_observer[0],
			  finished);
	/* Where a region crosses the end of a call, that call's callees become its caller's. */
	if (!innermost)
		return;
	callees->all.count = calls[depth].for_observer[0];
	if (!depth)
		return;
	place = map_get(&callees->places, calls[depth].function, (uint32_t)depth);
	if (place <= calls[depth - 1].for_observer[0] || place > callees->all.count ||
	    callees->all.items[place - 1].function != calls[depth].function) {
		*APPEND(callees->all) = (struct callee){ .function = calls[depth].function };
		place = (uint32_t)callees->all.count;
		map_set(&callees->places, calls[depth].function, (uint32_t)depth, place);
	}
	callees->all.items[place - 1].calls++;
	callees->all.items[place - 1].ns += ns;
}

static void on_frame(void *context, const struct stack *stack, uint32_t function,
		     const struct kept_mark *frame)
{
	struct search *search = context;

	if (search->eligible[function] && frame->ns > search->least_ns)
		keep(search, (struct slow_call){ .function = function,
						 .thread = stack->thread,
						 .ticks = frame->ticks,
						 .ns = frame->ns,
						 .cycles = frame->cycles,
						 .measured = frame->cycles,
						 .self_ns = frame->ns,
						 .finished = true });
}

void slowest_find(struct slowest *slowest, const struct report *report, size_t count)
{
	const size_t threads = report->processes.threads.count;
	struct search search = { slowest, count, -INFINITY,
				 zeroed(report->processes.functions.count, sizeof(bool)),
				 zeroed(threads, sizeof(struct callees)) };

	*slowest = (struct slowest){ .report = report };
	array_for_each(f, report->profile.figures)
		search.eligible[f->function] = !f->hidden;
	report_observe(report, &(struct observer){ .entered = on_entered,
						   .leaving = on_leaving,
						   .frame = on_frame,
						   .context = &search });
	trim(&search);
	for (size_t i = 0; i < threads; i++) {
		free(search.threads[i].all.items);
		free(search.threads[i].places.slots);
	}
	free(search.threads);
	free(search.eligible);
}

void slowest_free(struct slowest *slowest)
{
	array_for_each(call, slowest->calls)
		free(call->path);
	free(slowest->calls.items);
}
