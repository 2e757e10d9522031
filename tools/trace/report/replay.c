// SPDX-License-Identifier: MIT
#include "stack.h"

#include <math.h>
#include <stdlib.h>

#include "kept.h"
#include "overhead.h"

struct stream {
	struct stack stack;
	uint32_t sequence; /* of the chunk that should come next */
	uint64_t cycles, cpu_ns; /* at the last event; at the last sync */
	double clean_ns; /* since that sync */
	bool synced, has_cycles;
	bool skipping; /* the time until the next event is the recorder's */
	enum mark_cost last, next; /* the marks at the ends of the gap that is passing */
	struct speed speed;
	struct empty_calls *calibration; /* until the thread is ready */
	struct overhead overhead[MARK_COSTS][MARK_COSTS]; /* by those two */
};

struct player {
	struct replay *replay;
	const struct trace_header *header;
	double ns_per_tick;
	struct gap
		running; /* the time that all threads ran, and the cycles that their CPUs had in it */
	ARRAY(struct stream *) streams; /* by thread */
};

static struct stream *stream_of(struct player *player, uint64_t id)
{
	const uint32_t thread = thread_index(player->replay->processes, id);

	while (player->streams.count <= thread)
		(void)APPEND(player->streams);
	if (!player->streams.items[thread]) {
		player->streams.items[thread] = zeroed(1, sizeof(struct stream));
		player->streams.items[thread]->stack.thread = thread;
		speed_init(&player->streams.items[thread]->speed, player->header);
	}
	return player->streams.items[thread];
}

/* "counted" says that the gap's cycles are from the counter, and that the thread kept its CPU. */
static void pass_time(struct player *player, struct stream *s, struct gap gap, bool counted)
{
	struct gap own;

	s->clean_ns += gap.ticks * player->ns_per_tick;
	if (s->skipping)
		return;
	if (s->calibration) {
		empty_gaps_add(&s->calibration->between[s->last][s->next], &s->speed, gap);
		return;
	}
	own = less_overhead(&s->overhead[s->last][s->next], &s->speed, gap, counted);
	stack_charge(player->replay, &s->stack, own.cycles, own.ticks * player->ns_per_tick,
		     gap.cycles);
}

/* For the mean speed. "ratio" serves where the counter misses some of the time. */
static void add_running(struct player *player, const struct stream *s, struct gap gap, double ratio)
{
	if (s->skipping)
		return;
	player->running.cycles += s->speed.from_marks ? gap.cycles : gap.ticks * ratio;
	player->running.ticks += gap.ticks;
}

static void end_calibration(struct player *player, struct stream *s)
{
	const bool patched = s->calibration->between[COST_PATCHED_ENTRY][COST_PATCHED_EXIT].count;

	empty_calls_overheads(s->calibration, &s->speed, s->overhead);
	player->replay->overhead =
		patched ?
			overhead_cycles(&s->overhead[COST_PATCHED_ENTRY][COST_PATCHED_EXIT],
					&s->speed) +
				overhead_cycles(&s->overhead[COST_PATCHED_EXIT][COST_PATCHED_ENTRY],
						&s->speed) :
			overhead_cycles(&s->overhead[COST_ENTRY][COST_OTHER], &s->speed) +
				overhead_cycles(&s->overhead[COST_OTHER][COST_OTHER], &s->speed);
	free(s->calibration);
	s->calibration = NULL;
}

/* Others had the CPU for a part of the gap. The kernel's account of the thread says how much was left. */
static double own_ticks(const struct player *player, const struct stream *s, uint64_t cpu_ns,
			double ticks)
{
	const double ns = (double)(int64_t)(cpu_ns - s->cpu_ns) - s->clean_ns;

	return fmax(fmin(ns / player->ns_per_tick, ticks), 0);
}

static void take_sync(struct player *player, struct stream *s, const struct event *pair)
{
	const uint64_t flags = LOW_BITS(pair[0].head, VALUE_BITS);
	const uint64_t cycles = LOW_BITS(pair[1].head, VALUE_BITS);
	const uint64_t ticks = pair[0].stamp > s->stack.ticks ? pair[0].stamp - s->stack.ticks : 0;
	const bool switched = flags & SYNC_SWITCHED, has_cycles = !(flags & SYNC_NO_CYCLES);
	const bool has_both = s->synced && has_cycles && s->has_cycles && cycles >= s->cycles;
	const bool counted = has_both && !switched;
	const double ratio_before = s->speed.rate.ratio;
	struct gap gap = { (double)(cycles - s->cycles), (double)ticks };
	const double own = switched ? own_ticks(player, s, pair[1].stamp, gap.ticks) : gap.ticks;
	double ratio;

	if (counted)
		speed_add(&s->speed, gap);
	speed_set(&s->speed, (double)(flags >> SYNC_FLAG_BITS) / (double)player->header->tick_hz);
	/* Nothing says when in the gap the speed changed. */
	ratio = (ratio_before + s->speed.rate.ratio) / 2;
	if (!counted && !(has_both && flags & SYNC_OWN_CYCLES))
		gap.cycles = has_both && flags & SYNC_SAME_CPU ?
				     speed_own_cycles(&s->speed, ratio_before, gap, own) :
				     own * ratio;

	s->skipping |= !s->synced || flags & SYNC_MISSED;
	s->stack.now.switches += switched && !s->skipping;
	s->stack.now.away_ns += s->skipping ? 0 : (gap.ticks - own) * player->ns_per_tick;
	s->stack.cpu = (uint32_t)LOW_BITS(flags >> SYNC_CPU_SHIFT, SYNC_CPU_BITS);
	s->stack.ticks += ticks;
	add_running(player, s, (struct gap){ gap.cycles, own }, ratio);
	s->next = COST_OTHER;
	pass_time(player, s, gap, counted);

	player->replay->estimated |= !has_cycles;
	s->cycles = cycles;
	s->cpu_ns = pair[1].stamp;
	s->clean_ns = 0;
	s->has_cycles = has_cycles;
	s->synced = s->skipping = true;
}

static void take_frame(struct player *player, const struct stream *s, const struct event *pair)
{
	const double ticks =
		pair[1].stamp > pair[0].stamp ? (double)(pair[1].stamp - pair[0].stamp) : 0;
	const struct kept_mark frame = { .head = pair[0].head,
					 .ticks = pair[0].stamp,
					 .cycles = ticks * s->speed.rate.ratio,
					 .ns = ticks * player->ns_per_tick };

	stack_add_frame(player->replay, &s->stack, &frame);
}

/* The child goes on inside the calls that are open here, if it ever records. */
static void take_fork(struct player *player, const struct stream *s, uint64_t id)
{
	struct stream *child;

	if (!map_get(&player->replay->processes->by_id, id, CHUNK_THREAD))
		return;
	child = stream_of(player, id);
	if (child == s || child->sequence || child->stack.calls.count)
		return;
	child->stack.ticks = s->stack.ticks;
	array_for_each(call, s->stack.calls)
		stack_push(player->replay, &child->stack, call->mark, call->stack, true);
}

static void take_mark(struct player *player, struct stream *s, enum event_type type, uint64_t value,
		      uint32_t where)
{
	struct replay *replay = player->replay;

	switch (type) {
	case EVENT_ENTER:
		stack_enter(replay, &s->stack, event_head(type, value), where);
		break;
	case EVENT_BEGIN_AT:
	case EVENT_BEGIN:
		stack_push(replay, &s->stack, event_head(type, value), where, false);
		break;
	case EVENT_EXIT:
		if (value & MARK_PATCHED)
			stack_pop_patched(replay, &s->stack, where);
		else
			stack_pop(replay, &s->stack, value);
		break;
	case EVENT_END:
		for (value = value <= s->stack.calls.count ? value : s->stack.calls.count + 1;
		     value; value--)
			stack_pop(replay, &s->stack, 0);
		break;
	case EVENT_UNWIND:
		stack_unwind(replay, &s->stack, where, value);
		break;
	case EVENT_FORK:
		take_fork(player, s, value);
		break;
	case EVENT_FINISH:
		stack_finish(replay, &s->stack);
		break;
	default:
		break;
	}
}

static void take_stamped(struct player *player, struct stream *s, const struct event *event)
{
	const enum event_type type = (enum event_type)(event->head >> VALUE_BITS);
	const enum mark_cost cost = mark_cost_of(event->head);
	const uint64_t cycles = LOW_BITS(event->stamp - s->cycles, CYCLE_BITS);
	const uint64_t ticks = LOW_BITS((event->stamp >> CYCLE_BITS) - s->stack.ticks, TICK_BITS);
	const struct gap gap = { s->has_cycles ? (double)cycles :
						 (double)ticks * s->speed.rate.ratio,
				 (double)ticks };

	s->cycles += cycles;
	s->stack.ticks += ticks;
	if (s->has_cycles)
		speed_add(&s->speed, gap);
	add_running(player, s, gap, s->speed.rate.ratio);
	/* Up to its reading, a compiled-in entry costs what any other mark does. */
	s->next = cost == COST_ENTRY ? COST_OTHER : cost;
	pass_time(player, s, gap, s->has_cycles);
	s->skipping = type == EVENT_SKIP;
	if (type != EVENT_SKIP)
		s->last = cost;
	if (!s->calibration)
		take_mark(player, s, type, LOW_BITS(event->head, VALUE_BITS),
			  (uint32_t)(event->stamp >> (CYCLE_BITS + TICK_BITS)));
	else if (type == EVENT_READY)
		end_calibration(player, s);
}

/* Returns false at an event that cannot be. */
static bool take_events(struct player *player, struct stream *s, const struct event *event,
			const struct event *end)
{
	for (; event < end; event++) {
		const uint64_t type = event->head >> VALUE_BITS;

		if (type >= EVENT_SYNC && (event + 1 == end || !event[1].head))
			continue;
		if (type >= EVENT_SYNC &&
		    (type > EVENT_FRAME || event[1].head >> VALUE_BITS != EVENT_MORE))
			return false;
		if (type == EVENT_SYNC)
			take_sync(player, s, event++);
		else if (type == EVENT_FRAME)
			take_frame(player, s, event++);
		else if (type != EVENT_NONE && s->synced)
			take_stamped(player, s, event);
	}
	return true;
}

void player_take(struct player *player, struct trace_file *file)
{
	struct stream *s = stream_of(player, file->chunk.owner);
	const struct event *events = file->body;
	const size_t size = chunk_load(file);

	/* A kill can leave a chunk and its copy. */
	if (file->chunk.sequence + 1 == s->sequence)
		return;
	if (file->chunk.type == CHUNK_KEPT) {
		const bool whole = size && kept_replay(player->replay, &s->stack, file->body, size,
						       file->chunk.sequence == s->sequence);

		s->sequence = whole ? file->chunk.sequence + 1 : UINT32_MAX;
		player->replay->bad_chunks += !whole;
		return;
	}
	/* After a loss, nobody knows which calls are still open. */
	if (file->chunk.sequence != s->sequence) {
		stack_finish(player->replay, &s->stack);
		s->synced = false;
		if (s->calibration)
			end_calibration(player, s);
	}
	if (!file->chunk.sequence && size && !s->calibration)
		s->calibration = zeroed(1, sizeof(*s->calibration));
	if (size && take_events(player, s, events, events + size / sizeof(*events))) {
		s->sequence = file->chunk.sequence + 1;
	} else {
		s->sequence = UINT32_MAX;
		player->replay->bad_chunks++;
	}
}

struct player *player_start(struct replay *replay, const struct trace_header *header)
{
	struct player *player = zeroed(1, sizeof(*player));

	*player = (struct player){ .replay = replay,
				   .header = header,
				   .ns_per_tick = 1e9 / (double)header->tick_hz };
	return player;
}

uint32_t player_expects(struct player *player, uint64_t stream)
{
	return stream_of(player, stream)->sequence;
}

void player_end(struct player *player)
{
	player->replay->hz = player->running.ticks > 0 ?
				     player->running.cycles / player->running.ticks *
					     (double)player->header->tick_hz :
				     (double)player->header->hz;
	array_for_each(stream, player->streams) {
		if (*stream) {
			stack_finish(player->replay, &(*stream)->stack);
			free((*stream)->calibration);
			free(*stream);
		}
	}
	free(player->streams.items);
	free(player);
}

void replay_run(struct replay *replay, struct trace_file *file)
{
	struct player *player = player_start(replay, &file->header);
	uint64_t *places;
	const size_t count = chunks_in_order(file, &places);

	for (size_t i = 0; i < count; i++) {
		if (chunk_at(file, places[i]))
			player_take(player, file);
		if (replay->progress)
			replay->progress((double)i / (double)count);
	}
	free(places);
	player_end(player);
}
