// SPDX-License-Identifier: MIT
#include "filter.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "lib/base/now.h"
#include "lib/base/units.h"
#include "trace/report/names.h"

/* A call's for_observer[]. */
enum {
	FATE,
	LEVEL /* how many calls that were not skipped it is within, itself included */
};

enum fate {
	LEFT_OUT,
	UNDECIDED, /* until it, or a call within it, turns out slow enough */
	WRITTEN
};

struct kept_thread {
	ARRAY(struct kept_mark) marks; /* for its next chunk */
	ARRAY(struct kept_mark) open; /* the entries of its written calls */
	struct elapsed last; /* at its last mark */
	uint32_t sequence;
	uint64_t calls; /* that begin in these marks */
};

static struct kept_thread *thread_of(struct filter *filter, uint32_t index)
{
	while (filter->threads.count <= index)
		(void)APPEND(filter->threads);
	return &filter->threads.items[index];
}

static void flush(struct filter *filter, uint32_t index)
{
	struct kept_thread *thread = &filter->threads.items[index];
	const struct chunk chunk = { .type = CHUNK_KEPT,
				     .size = (uint32_t)(thread->marks.count *
							sizeof(struct kept_mark)),
				     .owner = filter->processes->threads.items[index].stream,
				     .sequence = thread->sequence };

	if (!thread->marks.count)
		return;
	sink_add_marks(&filter->sink, chunk, thread->marks.items, thread->calls);
	free(thread->marks.items);
	*thread = (struct kept_thread){ .open = thread->open,
					.last = thread->last,
					.sequence = thread->sequence + 1 };
}

/* With --last, any chunk may become the first. So each begins with the calls that are open. */
static void add_mark(struct filter *filter, uint32_t index, struct kept_mark mark)
{
	struct kept_thread *thread = thread_of(filter, index);
	const size_t restated =
		thread->open.count < PATH_MAX_DEPTH ? thread->open.count : PATH_MAX_DEPTH;

	if (thread->marks.count >=
	    sink_chunk_size(&filter->sink) / sizeof(mark) + (filter->options->last ? restated : 0))
		flush(filter, index);
	if (filter->options->last && !thread->marks.count) {
		for (size_t i = thread->open.count - restated; i < thread->open.count; i++) {
			const struct kept_mark *entry = &thread->open.items[i];

			*APPEND(thread->marks) = (struct kept_mark){ .head = entry->head,
								     .ticks = entry->ticks,
								     .flags = KEPT_RESTATED };
		}
	}
	*APPEND(thread->marks) = mark;
	thread->calls += mark.head >> VALUE_BITS != EVENT_EXIT && !(mark.flags & KEPT_INHERITED);
}

static struct kept_mark mark_at(struct kept_thread *thread, const struct elapsed *now)
{
	const struct elapsed last = thread->last;

	thread->last = *now;
	return (struct kept_mark){ .cycles = now->cycles - last.cycles,
				   .ns = now->ns - last.ns,
				   .subtracted = (float)(now->measured - last.measured -
							 (now->cycles - last.cycles)),
				   .away_ns = (float)(now->away_ns - last.away_ns),
				   .switched = now->switches != last.switches };
}

/* Writes the entries of the open calls that are undecided. */
static void write_entries(struct filter *filter, struct stack *stack)
{
	struct kept_thread *thread = thread_of(filter, stack->thread);
	struct call *const end = stack->calls.items + stack->calls.count, *call = end;

	while (call > stack->calls.items && call[-1].for_observer[FATE] != WRITTEN)
		call--;
	for (; call < end; call++) {
		struct kept_mark mark;

		if (call->for_observer[FATE] != UNDECIDED)
			continue;
		mark = mark_at(thread, &call->start);
		mark.head = call->mark;
		mark.ticks = call->start_ticks;
		mark.cpu = call->cpu;
		mark.flags = call->inherited ? KEPT_INHERITED : 0;
		add_mark(filter, stack->thread, mark);
		*APPEND(thread->open) = mark;
		call->for_observer[FATE] = WRITTEN;
	}
}

static bool is_skipped(struct filter *filter, uint32_t index)
{
	struct function *function = &filter->processes->functions.items[index];

	if (!filter->options->skip.count)
		return false;
	while (filter->skipped.count <= index)
		(void)APPEND(filter->skipped);
	if (!filter->skipped.items[index]) {
		if (!function->name)
			filter->options->name(filter->options->context, filter->processes,
					      function);
		filter->skipped.items[index] = 1;
		array_for_each(glob, filter->options->skip)
			filter->skipped.items[index] = name_matches(*glob, function->name) ?
							       2 :
							       filter->skipped.items[index];
	}
	return filter->skipped.items[index] == 2;
}

static void on_entered(void *context, struct stack *stack)
{
	struct filter *filter = context;
	struct call *call = &stack->calls.items[stack->calls.count - 1];
	const bool skipped = is_skipped(filter, call->function);
	const uint32_t level =
		(stack->calls.count > 1 ? call[-1].for_observer[LEVEL] : 0) + !skipped;
	const bool too_deep = !skipped && filter->options->depth && level > filter->options->depth;

	call->for_observer[LEVEL] = level;
	call->for_observer[FATE] = skipped || too_deep ? LEFT_OUT : UNDECIDED;
	filter->counts.skipped += skipped && !call->inherited;
	filter->counts.deeper += too_deep && !call->inherited;
	if (call->for_observer[FATE] == UNDECIDED && !filter->options->slower_than_ns)
		write_entries(filter, stack);
}

static void on_leaving(void *context, struct stack *stack, size_t depth, bool finished)
{
	struct filter *filter = context;
	const struct call *call = &stack->calls.items[depth];
	struct kept_thread *thread = thread_of(filter, stack->thread);
	struct kept_mark mark, *entry;
	size_t above = 0;

	if (call->for_observer[FATE] == LEFT_OUT)
		return;
	if (call->for_observer[FATE] == UNDECIDED &&
	    call_ns(stack, call) <= (double)filter->options->slower_than_ns) {
		filter->counts.faster += !call->inherited;
		return;
	}
	write_entries(filter, stack);
	for (size_t i = depth + 1; i < stack->calls.count; i++)
		above += stack->calls.items[i].for_observer[FATE] == WRITTEN;
	mark = mark_at(thread, &stack->now);
	mark.head = event_head(EVENT_EXIT, above);
	mark.ticks = stack->ticks;
	mark.cpu = stack->cpu;
	mark.flags = finished ? 0 : KEPT_UNFINISHED;
	add_mark(filter, stack->thread, mark);
	entry = &thread->open.items[--thread->open.count - above];
	memmove(entry, entry + 1, above * sizeof(*entry));
}

static void on_frame(void *context, const struct stack *stack, uint32_t function,
		     const struct kept_mark *frame)
{
	struct filter *filter = context;

	if (is_skipped(filter, function))
		filter->counts.skipped++;
	else if (filter->options->slower_than_ns &&
		 frame->ns <= (double)filter->options->slower_than_ns)
		filter->counts.faster++;
	else
		add_mark(filter, stack->thread, *frame);
}

static void write_counts(struct filter *filter)
{
	struct note note = { .head.filter = filter->counts };

	snprintf(note.text, sizeof(note.text), "%s", filter->options->text);
	sink_set_counts(&filter->sink, &note);
}

void filter_start(struct filter *filter, const struct filter_options *options,
		  struct processes *processes, struct trace_files *files)
{
	*filter = (struct filter){ .options = options,
				   .processes = processes,
				   .observer = { .entered = on_entered,
						 .leaving = on_leaving,
						 .frame = on_frame,
						 .context = filter } };
	sink_start(&filter->sink, files, options->max_size, options->last);
	write_counts(filter);
}

static void flush_all(struct filter *filter)
{
	for (uint32_t i = 0; i < filter->threads.count; i++)
		flush(filter, i);
	write_counts(filter);
}

void filter_flush_old(struct filter *filter)
{
	if (now_ns() - filter->flushed_at < NS_PER_S)
		return;
	filter->flushed_at = now_ns();
	flush_all(filter);
}

int filter_end(struct filter *filter, const struct replay *replay)
{
	filter->counts.hz = (uint64_t)fmax(replay->hz + 0.5, 1);
	filter->counts.overhead = (uint64_t)fmax(replay->overhead + 0.5, 0);
	filter->counts.estimated = replay->estimated;
	flush_all(filter);
	array_for_each(thread, filter->threads)
		free(thread->open.items);
	free(filter->threads.items);
	free(filter->skipped.items);
	return sink_end(&filter->sink);
}
