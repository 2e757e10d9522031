// SPDX-License-Identifier: MIT
#include "slowest.h"

#include <math.h>
#include <stdlib.h>

#include "stack.h"

/* Indexes into a call's for_observer[], during the search for the slowest calls. */
enum {
	SERIAL, /* the low 32 bits of the call's serial number */
	NESTING
};

enum {
	WITHIN_A_REPEATED_CALL = 1,
	HAS_CALLEES = 2
};

struct search {
	struct slowest *slowest;
	size_t wanted;
	bool named;
	double least_ns; /* a call must take longer than this to enter the list */
	/* By function: with "named", whether it is selected, and otherwise whether it repeats. */
	bool *eligible;
	uint64_t *begun; /* by thread: the number of calls begun so far */
};

static int slowest_first(const void *a, const void *b)
{
	const struct slow_call *x = a, *y = b;

	return x->ns != y->ns ? (x->ns > y->ns ? -1 : 1) :
				(x->ticks > y->ticks) - (x->ticks < y->ticks);
}

static void free_call(struct slow_call *call)
{
	free(call->path);
	free(call->steps);
	free(call->shares.all.items);
}

static void trim(struct search *search)
{
	struct slowest *slowest = search->slowest;

	if (slowest->calls.count)
		qsort(slowest->calls.items, slowest->calls.count, sizeof(struct slow_call),
		      slowest_first);
	while (slowest->calls.count > search->wanted) {
		search->least_ns = slowest->calls.items[--slowest->calls.count].ns;
		free_call(&slowest->calls.items[slowest->calls.count]);
	}
}

static void keep(struct search *search, struct slow_call call)
{
	*APPEND(search->slowest->calls) = call;
	if (search->slowest->calls.count > 2 * search->wanted)
		trim(search);
}

static void keep_call(struct search *search, const struct stack *stack, size_t depth, bool finished)
{
	const struct call *call = &stack->calls.items[depth];
	const uint64_t begun = search->begun[stack->thread];
	struct slow_call slow = {
		.function = call->function,
		.thread = stack->thread,
		.serial = begun - (uint32_t)((uint32_t)begun - call->for_observer[SERIAL]),
		.cpu = call->cpu,
		.last_cpu = stack->cpu,
		.ticks = call->start_ticks,
		.ns = call_ns(stack, call),
		.cycles = call_cycles(stack, call),
		.measured = stack->now.measured - call->start.measured,
		.away_ns = stack->now.away_ns - call->start.away_ns,
		.disturbed = stack->now.switches != call->start.switches,
		.finished = finished,
		.knows_causes = stack->knows_causes,
		.depth = (uint32_t)(depth < PATH_MAX_DEPTH ? depth : PATH_MAX_DEPTH),
	};

	shares_add_all(&slow.shares, &call->shares);
	slow.path = zeroed(slow.depth, sizeof(*slow.path));
	for (uint32_t i = 0; i < slow.depth; i++)
		slow.path[i] = stack->calls.items[i].function;
	keep(search, slow);
}

static void on_entered(void *context, struct stack *stack)
{
	const struct search *search = context;
	struct call *call = &stack->calls.items[stack->calls.count - 1];

	call->for_observer[SERIAL] = (uint32_t)++search->begun[stack->thread];
	if (stack->calls.count == 1)
		return;
	call[-1].for_observer[NESTING] |= HAS_CALLEES;
	if (call[-1].for_observer[NESTING] & WITHIN_A_REPEATED_CALL ||
	    (search->eligible[call[-1].function] && !call[-1].inherited))
		call->for_observer[NESTING] = WITHIN_A_REPEATED_CALL;
}

static void on_leaving(void *context, struct stack *stack, size_t depth, bool finished)
{
	struct search *search = context;
	const struct call *call = &stack->calls.items[depth];
	const uint32_t nesting = call->for_observer[NESTING];
	const bool eligible = search->eligible[call->function];
	const bool is_listed =
		search->named ? eligible : !nesting || (eligible && nesting == HAS_CALLEES);

	if (is_listed && !call->inherited && call_ns(stack, call) > search->least_ns)
		keep_call(search, stack, depth, finished);
}

static void on_frame(void *context, const struct stack *stack, uint32_t function,
		     const struct kept_mark *frame)
{
	struct search *search = context;

	if ((search->eligible[function] || !search->named) && frame->ns > search->least_ns)
		keep(search, (struct slow_call){ .function = function,
						 .thread = stack->thread,
						 .ticks = frame->ticks,
						 .ns = frame->ns,
						 .cycles = frame->cycles,
						 .measured = frame->cycles,
						 .self_ns = frame->ns,
						 .finished = true });
}

void slowest_find(struct slowest *slowest, const struct report *report, size_t count, bool named)
{
	const size_t functions = report->processes.functions.count;
	struct search search = { slowest,
				 count,
				 named,
				 -INFINITY,
				 zeroed(functions, sizeof(bool)),
				 zeroed(report->processes.threads.count, sizeof(uint64_t)) };

	*slowest = (struct slowest){ .report = report,
				     .typical = zeroed(functions, sizeof(const struct figures *)) };
	array_for_each(f, report->profile.figures) {
		search.eligible[f->function] |= named ? !f->hidden : f->repeats;
		if (f->calls > 1 && (f->is_tallied || !report->processes.filter.faster))
			slowest->typical[f->function] = f;
	}
	report_observe(report, &(struct observer){ .entered = on_entered,
						   .leaving = on_leaving,
						   .frame = on_frame,
						   .context = &search });
	trim(&search);
	slowest_take_apart(slowest);
	free(search.begun);
	free(search.eligible);
}

void slowest_free(struct slowest *slowest)
{
	array_for_each(call, slowest->calls)
		free_call(call);
	free(slowest->calls.items);
	free(slowest->typical);
}
