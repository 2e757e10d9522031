// SPDX-License-Identifier: MIT
/*
 * Turns events into calls. For each gap, which is the interval between two events of a thread, it
 * works out how much time passed, and how much of that was the program's and not the recorder's.
 */
#include "stack.h"

#include <math.h>
#include <pmcyc/clock.h>
#include <stdlib.h>

#include "causes.h"
#include "counts.h"

struct stream {
	struct stack stack;
	struct event half; /* the first half of a sync or a frame, if that was the last event */
	bool started;
	uint64_t cycles, cpu_ns; /* the cycles at the last event; the CPU time at the last sync */
	double clean_ns; /* the time since the last sync, all of it spent on the CPU */
	bool synced, has_cycles;
	bool skipping; /* the time until the next event is the recorder's */
	enum mark_cost last, next; /* the kinds of mark at the start and end of the current gap */
	struct speed speed;
	struct empty_calls *calibration; /* null once the thread's empty calls are over */
	struct overhead overhead[MARK_COSTS][MARK_COSTS]; /* indexed by "last" and "next" */
	struct causes causes;
	struct counts *counts; /* null if the recording counted no perf events */
};

struct player {
	struct replay *replay;
	const struct trace_header *header;
	double ns_per_tick;
	bool counts_the_kernel;
	/* The total time that the threads ran, and the cycles of their CPUs in that time. */
	struct gap running;
};

/*
 * Charges a gap, less the overhead, to the innermost call, and fills in the rest of "ended".
 * Returns false instead if the gap was the recorder's own time or part of the calibration.
 * "counted" means that the gap's cycles are from the counter, and that the thread kept its CPU.
 */
static bool pass_time(struct player *player, struct stream *s, struct gap gap, bool counted,
		      struct ended_gap *ended)
{
	const struct overhead *overhead = &s->overhead[s->last][s->next];

	s->clean_ns += gap.ticks * player->ns_per_tick;
	if (s->skipping)
		return false;
	if (s->counts)
		counts_hold(s->counts, s->last);
	if (s->calibration) {
		empty_gaps_add(&s->calibration->between[s->last][s->next], &s->speed, gap, counted);
		return false;
	}
	ended->own = less_overhead(overhead, &s->speed, gap, counted);
	ended->overhead_cycles = gap.cycles - ended->own.cycles;
	ended->ratio = ended->ratio < s->speed.rate.ratio ? ended->ratio : s->speed.rate.ratio;
	ended->has_counts &= player->counts_the_kernel;
	stack_charge(player->replay, &s->stack, ended->own.cycles,
		     ended->own.ticks * player->ns_per_tick, gap.cycles);
	return true;
}

/*
 * Charges the previous gap's delays and counts of perf events. The trace events that describe them
 * come after the gap's end, so this must wait until those have been read.
 */
static void settle(const struct player *player, struct stream *s, enum mark_cost next)
{
	if (s->causes.is_held)
		causes_settle(&s->causes, &s->stack, &s->speed, player->ns_per_tick);
	if (s->counts)
		counts_settle(s->counts, &s->stack, next);
}

/*
 * Adds a gap to the sums for the mean speed. If the counter misses some of the time, the gap's
 * cycles are computed from "ratio".
 */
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
	if (s->counts)
		counts_end_calibration(s->counts);
}

/*
 * The thread was off its CPU for a part of the gap. Returns the ticks for which it ran: the growth
 * of its CPU time since the last sync, less the time of the earlier gaps since that sync.
 */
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
	struct ended_gap ended = { .ratio = ratio_before,
				   .has_counts = s->synced && has_cycles && s->has_cycles,
				   .counted = cycles - s->cycles,
				   .is_sync = true,
				   .switched = switched };
	double ratio;

	settle(player, s, COST_OTHER);
	if (counted && !(flags & SYNC_MISSED))
		speed_add(&s->speed, gap);
	speed_set(&s->speed, (double)(flags >> SYNC_FLAG_BITS) / (double)player->header->tick_hz);
	/* The trace does not show when in the gap the speed changed, so take the mean. */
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
	ended.has_counts &= switched || counted;
	if (pass_time(player, s, gap, counted, &ended))
		causes_hold(&s->causes, &ended);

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
			stack_pop_patched(replay, &s->stack, where, value);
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
	const enum mark_cost cost =
		mark_cost_of(type == EVENT_SKIP ? event->head << SKIPPED_HEAD_SHIFT : event->head);
	const uint64_t cycles = LOW_BITS(event->stamp - s->cycles, CYCLE_BITS);
	const uint64_t ticks = LOW_BITS((event->stamp >> CYCLE_BITS) - s->stack.ticks, TICK_BITS);
	const struct gap gap = { s->has_cycles ? (double)cycles :
						 (double)ticks * s->speed.rate.ratio,
				 (double)ticks };
	struct ended_gap ended = { .ratio = s->speed.rate.ratio, .has_counts = s->has_cycles };

	/* Until it reads the counters, a compiled-in entry costs the same as any other mark. */
	s->next = cost == COST_ENTRY ? COST_OTHER : cost;
	settle(player, s, s->next);
	s->cycles += cycles;
	s->stack.ticks += ticks;
	if (s->has_cycles && s->synced)
		speed_add(&s->speed, gap);
	add_running(player, s, gap, s->speed.rate.ratio);
	if (pass_time(player, s, gap, s->has_cycles, &ended) &&
	    (type == EVENT_SKIP || may_have_paused(&ended) ||
	     (s->stack.knows_causes && !ended.has_counts)))
		causes_hold(&s->causes, &ended);
	/* Of the stamped events, only an EVENT_SKIP is followed by delays and counts. */
	if (type != EVENT_SKIP)
		settle(player, s, s->next);
	s->skipping = type == EVENT_SKIP;
	if (type != EVENT_SKIP)
		s->last = cost;
	if (!s->calibration)
		take_mark(player, s, type, LOW_BITS(event->head, VALUE_BITS),
			  (uint32_t)(event->stamp >> (CYCLE_BITS + TICK_BITS)));
	else if (type == EVENT_READY)
		end_calibration(player, s);
	else if (type == EVENT_FINISH)
		*s->calibration = (struct empty_calls){ 0 };
}

/*
 * A sync or a frame is a pair of events. If a signal handler made a mark between the two halves,
 * the first half is ignored.
 */
bool player_feed(struct player *player, struct stream *s, const struct event *events, size_t count)
{
	if (!s->started)
		s->calibration = zeroed(1, sizeof(*s->calibration));
	s->started = true;
	for (const struct event *event = events; event < events + count; event++) {
		const uint64_t type = event->head >> VALUE_BITS, first = s->half.head >> VALUE_BITS;

		if (type >= EVENT_TYPES)
			return false;
		if (type == EVENT_DELAY || type == EVENT_DELAYS_END)
			causes_take(&s->causes, &s->stack, event);
		else if (type == EVENT_COUNTS && s->counts)
			counts_take(s->counts, event);
		else if (type == EVENT_MORE && first == EVENT_SYNC)
			take_sync(player, s, (const struct event[]){ s->half, *event });
		else if (type == EVENT_MORE && first == EVENT_FRAME)
			take_frame(player, s, (const struct event[]){ s->half, *event });
		else if (type != EVENT_NONE && type < EVENT_SYNC)
			take_stamped(player, s, event);
		s->half = *event;
	}
	return true;
}

/*
 * After missing events it is unknown which calls are still open, so all of them end. From the next
 * event on, the gaps can again be computed from the stamps.
 */
void player_skip(struct player *player, struct stream *s)
{
	settle(player, s, COST_OTHER);
	stack_finish(player->replay, &s->stack);
	if (s->calibration)
		end_calibration(player, s);
	s->started = s->skipping = true;
	s->synced = false;
	s->half.head = 0;
}

struct stream *player_open(const struct player *player)
{
	struct stream *s = zeroed(1, sizeof(*s));

	speed_init(&s->speed, player->header);
	s->skipping = true;
	if (player->header->event_count)
		s->counts = counts_new(player->header->event_count);
	return s;
}

void player_close(struct player *player, struct stream *s)
{
	settle(player, s, COST_OTHER);
	stack_finish(player->replay, &s->stack);
	if (s->counts)
		counts_free(s->counts);
	free(s->causes.delays.all.items);
	free(s->calibration);
	free(s);
}

struct stack *player_stack(struct stream *s)
{
	return &s->stack;
}

struct player *player_start(struct replay *replay, const struct trace_header *header)
{
	struct player *player = zeroed(1, sizeof(*player));

	*player = (struct player){ .replay = replay,
				   .header = header,
				   .ns_per_tick = 1e9 / (double)header->tick_hz,
				   .counts_the_kernel = header->source == PMCYC_SOURCE_MODULE ||
							!header->timing.misses_time };
	replay->event_count = header->event_count;
	return player;
}

double player_hz(const struct player *player)
{
	if (player->running.ticks <= 0)
		return (double)player->header->hz;
	return player->running.cycles / player->running.ticks * (double)player->header->tick_hz;
}

void player_end(struct player *player)
{
	player->replay->hz = player_hz(player);
	free(player);
}
