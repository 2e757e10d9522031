// SPDX-License-Identifier: MIT
#include "filter.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "kept_marks.h"
#include "tallies.h"
#include "trace/report/names.h"

/* Indexes into a call's for_observer[]. */
enum {
	FATE,
	LEVEL /* the call's depth, counting itself and its callers, but no skipped calls */
};

enum fate {
	LEFT_OUT,
	UNDECIDED, /* written only if this call, or a call within it, turns out slow enough */
	WRITTEN
};

/*
 * A verdict caches the filter's decision on a function. The number of the function's tally is in
 * the bits from TALLY_SHIFT up.
 */
enum verdict {
	JUDGED = 1,
	SKIPPED = 2,
	TALLY_SHIFT = 2
};

struct filter {
	const struct filter_options *options;
	struct keeper keeper;
	struct observer observer;
	struct replay replay;
	struct player *player;
	struct kept_thread *thread; /* the thread whose events are being replayed */
	struct map catchers;
	/*
	 * The key is a ledger entry's address, and the low bits of the function's address or of its
	 * name's number.
	 */
	struct map verdicts;
	struct note counts;
	struct tallies tallies;
};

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

/* Keeps every open call that is still undecided, by writing its entry mark. */
static void write_entries(struct filter *filter, struct stack *stack)
{
	struct kept_thread *thread = filter->thread;

	for (; thread->decided < stack->calls.count; thread->decided++) {
		struct call *call = &stack->calls.items[thread->decided];
		struct kept_mark mark;

		if (call->for_observer[FATE] != UNDECIDED)
			continue;
		mark = mark_at(thread, &call->start);
		mark.head = call->mark;
		mark.ticks = call->start_ticks;
		mark.cpu = call->cpu;
		keeper_add(&filter->keeper, thread, mark);
		*APPEND(thread->open) = mark;
		call->for_observer[FATE] = WRITTEN;
	}
}

static uint32_t judge(struct filter *filter, const struct entry *entry, uint64_t head)
{
	const struct filter_options *options = filter->options;
	bool is_wanted = !options->counted.count ||
			 (head >> VALUE_BITS == EVENT_ENTER && head & MARK_PATCHED);
	uint32_t verdict = JUDGED;
	char *name = NULL;

	if (options->skip.count || options->counted.count)
		name = entry->chunk.type == CHUNK_MODULE ?
			       options->name(options->context, entry->note, address_in(head)) :
			       copy_text(entry->note->text);
	array_for_each(glob, options->skip)
		verdict |= name_matches(*glob, name) ? SKIPPED : 0;
	array_for_each(glob, options->counted)
		is_wanted |= name_matches(*glob, name);
	if (filter->replay.profile && is_wanted && !(verdict & SKIPPED))
		verdict |= tallies_find(&filter->tallies, entry, head,
					options->counted.count ? name : NULL)
			   << TALLY_SHIFT;
	free(name);
	return verdict;
}

static uint32_t verdict_on(struct filter *filter, uint64_t head, uint64_t ticks)
{
	const struct entry *entry = note_of_mark(&filter->keeper, filter->thread, head, ticks);
	const uint32_t key = (uint32_t)address_in(head);

	if (entry && !map_get(&filter->verdicts, (uintptr_t)entry, key))
		map_set(&filter->verdicts, (uintptr_t)entry, key, judge(filter, entry, head));
	return entry ? map_get(&filter->verdicts, (uintptr_t)entry, key) : JUDGED;
}

static bool is_skipped(struct filter *filter, uint64_t head, uint64_t ticks)
{
	return filter->options->skip.count && verdict_on(filter, head, ticks) & SKIPPED;
}

static uint32_t function_of(void *filter, uint64_t head, uint64_t ticks)
{
	return verdict_on(filter, head, ticks) >> TALLY_SHIFT;
}

static void on_entered(void *context, struct stack *stack)
{
	struct filter *filter = context;
	struct call *call = &stack->calls.items[stack->calls.count - 1];
	const bool skipped = is_skipped(filter, call->mark, stack->ticks);
	const uint32_t level =
		(stack->calls.count > 1 ? call[-1].for_observer[LEVEL] : 0) + !skipped;
	const bool too_deep = !skipped && filter->options->depth && level > filter->options->depth;

	call->for_observer[LEVEL] = level;
	call->for_observer[FATE] =
		skipped || too_deep || filter->options->counted.count ? LEFT_OUT : UNDECIDED;
	filter->counts.head.filter.skipped += skipped;
	filter->counts.head.filter.deeper += too_deep;
	if (call->for_observer[FATE] == UNDECIDED && !filter->options->slower_than_ns)
		write_entries(filter, stack);
}

static void write_exit(struct filter *filter, struct stack *stack, size_t depth, bool finished)
{
	struct kept_thread *thread = filter->thread;
	struct kept_mark mark, *entry;
	size_t above = 0;

	write_entries(filter, stack);
	for (size_t i = depth + 1; i < stack->calls.count; i++)
		above += stack->calls.items[i].for_observer[FATE] == WRITTEN;
	array_for_each(share, stack->calls.items[depth].shares.all)
		keeper_add(&filter->keeper, thread,
			   (struct kept_mark){ .head = event_head(EVENT_DELAY, share->name),
					       .cycles = share->measured,
					       .ns = share->amount,
					       .flags = (uint16_t)share->kind });
	mark = mark_at(thread, &stack->now);
	mark.head = event_head(EVENT_EXIT, above);
	mark.ticks = stack->ticks;
	mark.cpu = stack->cpu;
	mark.flags =
		(finished ? 0 : KEPT_UNFINISHED) | (stack->knows_causes ? KEPT_KNOWS_CAUSES : 0);
	keeper_add(&filter->keeper, thread, mark);
	entry = &thread->open.items[--thread->open.count - above];
	memmove(entry, entry + 1, above * sizeof(*entry));
}

static void on_leaving(void *context, struct stack *stack, size_t depth, bool finished)
{
	struct filter *filter = context;
	const struct call *call = &stack->calls.items[depth];

	if (call->for_observer[FATE] == UNDECIDED &&
	    call_ns(stack, call) <= (double)filter->options->slower_than_ns)
		filter->counts.head.filter.faster++;
	else if (call->for_observer[FATE] != LEFT_OUT)
		write_exit(filter, stack, depth, finished);
	filter->thread->decided -= depth < filter->thread->decided;
}

static void on_frame(void *context, const struct stack *stack, uint32_t function,
		     const struct kept_mark *frame)
{
	struct filter *filter = context;

	(void)function;
	if (is_skipped(filter, frame->head, stack->ticks))
		filter->counts.head.filter.skipped++;
	else if (filter->options->slower_than_ns &&
		 frame->ns <= (double)filter->options->slower_than_ns)
		filter->counts.head.filter.faster++;
	else if (!filter->options->counted.count)
		keeper_add(&filter->keeper, filter->thread, *frame);
}

static void write_counts(struct filter *filter)
{
	struct filter_counts *counts = &filter->counts.head.filter;

	counts->for_size = filter->keeper.sink->dropped;
	counts->hz = (uint64_t)fmax(player_hz(filter->player) + 0.5, 1);
	counts->overhead = (uint64_t)fmax(filter->replay.overhead + 0.5, 0);
	counts->estimated = filter->replay.estimated;
	sink_set_filter(filter->keeper.sink, &filter->counts);
}

struct filter *filter_start(const struct filter_options *options, struct sink *sink, int fd,
			    const struct trace_header *header)
{
	struct filter *filter = zeroed(1, sizeof(*filter));

	filter->options = options;
	filter->keeper = (struct keeper){ .sink = sink, .restates = options->last };
	filter->observer = (struct observer){ .entered = on_entered,
					      .leaving = on_leaving,
					      .frame = on_frame,
					      .function_of = function_of,
					      .context = filter };
	filter->replay =
		(struct replay){ .observer = &filter->observer, .catchers = &filter->catchers };
	tallies_init(&filter->tallies);
	if (options->slower_than_ns || options->last || options->counted.count)
		filter->replay.profile = &filter->tallies.profile;
	snprintf(filter->counts.text, sizeof(filter->counts.text), "%s", options->text);
	sink_start(sink, fd, header, options->max_size, options->last, &filter->counts);
	filter->player = player_start(&filter->replay, &sink->header);
	write_counts(filter);
	return filter;
}

void filter_take_note(struct filter *filter, struct chunk chunk, const struct note *note)
{
	ledger_add(&filter->keeper.ledger, chunk, note);
}

struct kept_thread *filter_open(struct filter *filter, uint64_t stream, uint64_t image)
{
	struct kept_thread *thread = zeroed(1, sizeof(*thread));

	*thread = (struct kept_thread){ .stream = stream,
					.image = image,
					.replayed = player_open(filter->player) };
	*APPEND(filter->keeper.threads) = thread;
	return thread;
}

void filter_take_events(struct filter *filter, struct kept_thread *thread,
			const struct event *events, size_t count)
{
	filter->thread = thread;
	player_feed(filter->player, thread->replayed, events, count);
}

void filter_close(struct filter *filter, struct kept_thread *thread)
{
	filter->thread = thread;
	player_close(filter->player, thread->replayed);
	thread->replayed = NULL;
}

/*
 * Frees the unused notes. The notes of living threads and of their open calls must stay, so they
 * are looked up first, which marks them as used.
 */
static void forget_notes(struct filter *filter)
{
	struct keeper *keeper = &filter->keeper;

	array_for_each(thread, keeper->threads) {
		ledger_find(&keeper->ledger, CHUNK_THREAD, (*thread)->stream);
		ledger_find(&keeper->ledger, CHUNK_IMAGE, (*thread)->image);
		array_for_each(call, player_stack((*thread)->replayed)->calls) {
			note_of_mark(keeper, *thread, call->mark, call->start_ticks);
			array_for_each(share, call->shares.all)
				ledger_find(&keeper->ledger, CHUNK_NAME, share->name);
		}
	}
	ledger_forget(&keeper->ledger);
	free(filter->verdicts.slots);
	filter->verdicts = (struct map){ 0 };
}

bool filter_flush(struct filter *filter)
{
	const bool forgets = ledger_is_large(&filter->keeper.ledger);

	keeper_flush(&filter->keeper);
	keeper_free_ended(&filter->keeper);
	write_counts(filter);
	if (forgets)
		forget_notes(filter);
	return forgets;
}

const struct tallies *filter_tallies(const struct filter *filter)
{
	return &filter->tallies;
}

/*
 * With --last, the tallies overwrite the oldest calls, so they may take only a quarter of the ring.
 */
void filter_end(struct filter *filter)
{
	filter_flush(filter);
	tallies_write(&filter->tallies, filter->keeper.sink,
		      filter->options->last / 4 ?: UINT64_MAX);
	write_counts(filter);
	tallies_free(&filter->tallies);
	player_end(filter->player);
	ledger_free(&filter->keeper.ledger);
	free(filter->keeper.threads.items);
	free(filter->catchers.slots);
	free(filter->verdicts.slots);
	free(filter);
}
