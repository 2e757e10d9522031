// SPDX-License-Identifier: MIT
/* Marks off the module's usual path: other sources, switches, long gaps, full chunks and pauses. */
#include "stream.h"

#include <time.h>

/* No switch away and back is shorter. */
#define SHORTEST_SWITCH_NS 1000

uint64_t patience;

static uint64_t longest_gap; /* that a stamp's low bits can span */
static uint64_t usual_patience;
static bool paused;

static bool is_watched(const struct stream *s)
{
	return s->clock.descriptor || s->clock.source == PMCYC_SOURCE_PERF;
}

/* Changes nothing, and fails if the thread is known to have left its CPU. */
PMCYC_INLINE_ bool try_reading(struct stream *s, struct pmcyc_reading_ *now)
{
	struct pmcyc_clock *c = &s->clock;

	if (is_watched(s) && s->has_cycles && !pmcyc_stayed_(c))
		return false;
	pmcyc_barrier_();
	now->cycles = 0;
#if PMCYC_HAVE_COUNTER
	if (s->has_cycles && c->source == PMCYC_SOURCE_PERF) {
		if (!pmcyc_perf_try_(c, &now->cycles))
			return false;
	} else if (s->has_cycles) {
		now->cycles = pmcyc_source_cycles_(c);
	}
#endif
	now->ticks = pmcyc_source_ticks_(c);
	return now->cycles != PMCYC_NO_CYCLES_ && (!c->descriptor || pmcyc_armed_(c));
}

static void put_pair(struct event *slot, uint64_t head, uint64_t stamp, uint64_t more,
		     uint64_t more_stamp)
{
	slot[1] = (struct event){ event_head(EVENT_MORE, LOW_BITS(more, VALUE_BITS)), more_stamp };
	slot[0].stamp = stamp;
	__atomic_signal_fence(__ATOMIC_RELEASE);
	slot[0].head = head;
}

static bool probe_is_due(const struct stream *s, uint64_t now)
{
	return now - s->clock.probed_at >= s->clock.probe_gap;
}

/*
 * The CPU's rate, or 0 if there is no need to measure it. Where the counter sees
 * all of the time, the marks tell the rate, except just after a switch or a long gap.
 */
static uint64_t probe_hz(struct stream *s, uint64_t now, bool switched)
{
	struct pmcyc_clock *c = &s->clock;

	if (!probe_is_due(s, now) ||
	    !(switched || now - s->last_ticks >= longest_gap || pmcyc_needs_probes_(c)))
		return 0;
	pmcyc_probe_(c);
	return LOW_BITS(pmcyc_hz(c), VALUE_BITS - SYNC_FLAG_BITS);
}

/* Under shelter. "early" is a reading from before that, or null. */
static struct pmcyc_reading_ put_sync(struct stream *s, const struct pmcyc_reading_ *early)
{
	struct pmcyc_clock *c = &s->clock;
	const uint64_t before = s->epoch;
	struct pmcyc_reading_ now;
	uint64_t flags, cpu_ns;

	pmcyc_prepare_(c);
	s->epoch = c->epoch;
	s->switches = (uint32_t)c->epoch;
	s->key = c->module_key;
	now = early && s->epoch == before ? *early : pmcyc_read_last_(c, 1);
	if (early && s->epoch == before && !s->has_cycles)
		now.cycles = PMCYC_NO_CYCLES_;
	s->has_cycles = now.cycles != PMCYC_NO_CYCLES_;
	/* The usual path never probes. */
	s->key = s->has_cycles && !c->misses_time ? s->key : PMCYC_NO_KEY_;

	flags = (s->epoch != before ? SYNC_SWITCHED : 0) | (s->has_cycles ? 0 : SYNC_NO_CYCLES);
	flags |= s->missed ? SYNC_MISSED : 0;
	if (c->counts & PMCYC_COUNTS_THREAD && !((s->epoch ^ before) & PMCYC_EPOCH_OWNER_))
		flags |= SYNC_OWN_CYCLES;
	flags |= (s->epoch ^ before) & PMCYC_EPOCH_CPU_ ? 0 : SYNC_SAME_CPU;
	cpu_ns = pmcyc_kernel_ns_(CLOCK_THREAD_CPUTIME_ID);
	flags |= probe_hz(s, now.ticks, s->epoch != before) << SYNC_FLAG_BITS;
	put_pair(s->next, event_head(EVENT_SYNC, flags), now.ticks, now.cycles, cpu_ns);
	s->next += 2;
	s->last_ticks = now.ticks;
	return now;
}

static void set_patience(const struct stream *s)
{
	/* A core may run eight times as fast as the one that was calibrated. */
	const uint64_t by_cycles =
		pmcyc_rescale_(UINT64_C(1) << (CYCLE_BITS - 3), trace->hz, trace->tick_hz);
	const uint64_t by_ticks = UINT64_C(1) << (TICK_BITS - 1);

	longest_gap = (by_cycles < by_ticks ? by_cycles : by_ticks) + 2;
	if (!is_watched(s))
		usual_patience =
			pmcyc_rescale_(SHORTEST_SWITCH_NS, PMCYC_NS_HZ_, trace->tick_hz) + 2;
	else if (!usual_patience)
		usual_patience = longest_gap;
	stream_pause(paused);
}

void stream_pause(bool pause)
{
	__atomic_store_n(&paused, pause, __ATOMIC_RELAXED);
	__atomic_store_n(&patience, pause ? 0 : usual_patience, __ATOMIC_RELAXED);
}

/* Calls and regions may have ended unseen. Which calls, only a stack pointer can tell. */
static void mend_pause(struct stream *s, struct pmcyc_reading_ now, uintptr_t stack)
{
	if (stack)
		put(s, s->next, event_head(EVENT_UNWIND, 0), now, stack);
	put(s, s->next, event_head(EVENT_END, s->unrecorded_ends), now, stack);
	s->unrecorded_ends = 0;
	s->missed = false;
}

struct delayed_mark {
	uint64_t head;
	uintptr_t stack;
	const struct event *slot; /* where it would have gone ... */
	const struct pmcyc_reading_ *early; /* ... and when, if that is known */
	bool urgent;
};

/*
 * The first sync ends the program's time, and the second the recorder's. The
 * mark itself is best made after the shelter, whose end would be charged to it.
 * Returns whether it is still to be made.
 */
/* NOLINTNEXTLINE(misc-no-recursion): once, for a new thread's empty calls */
static bool catch_up(const struct delayed_mark *delayed)
{
	struct shelter saved;
	struct stream *s;
	bool fresh;

	if (!shelter_enter(&saved))
		return false;
	fresh = !self->id;
	s = fresh ? stream_start() : self;
	if (s && !s->last_ticks)
		s->in_place = true;
	if (s && fresh)
		set_patience(s);
	else if (s && !s->error)
		put_sync(s, s->next == delayed->slot ? delayed->early : NULL);
	if (s && !s->error && (s->end - s->next > SPARE_EVENTS || stream_extend(s))) {
		const struct pmcyc_reading_ now = put_sync(s, NULL);

		if (s->missed)
			mend_pause(s, now, delayed->stack);
		if (delayed->urgent)
			put(s, s->next, delayed->head, now, delayed->stack);
	}
	shelter_leave(&saved);

	if (!s || s->error) {
		process_count_lost(s ? s->error : ENOMEM);
		return false;
	}
	if (fresh) {
		record_empty_calls();
		mark(event_head(EVENT_READY, 0), 0);
		s->ready = true;
	}
	return !delayed->urgent;
}

/* Whether the mark is left out: during a pause, or because it ends a region that was. */
static bool is_left_out(struct stream *s, uint64_t head)
{
	const bool stopped = __atomic_load_n(&paused, __ATOMIC_RELAXED) || s->ignored;
	const enum event_type type = (enum event_type)(head >> VALUE_BITS);

	if (!s->id)
		return stopped;
	if (type == EVENT_END && s->unrecorded_begins) {
		s->unrecorded_begins--;
		return true;
	}
	if (!stopped || (type == EVENT_READY && !s->ready) || type == EVENT_FINISH)
		return false;
	s->unrecorded_begins += type == EVENT_BEGIN || type == EVENT_BEGIN_AT;
	s->unrecorded_ends += type == EVENT_END;
	s->missed = true;
	s->last_ticks = 0;
	return true;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
void mark_otherwise(uint64_t head, uintptr_t stack)
{
	uint64_t limit = patience;

	for (int tries = 0;; tries++) {
		struct stream *s = self;
		struct event *slot = s->next;
		struct pmcyc_reading_ now;
		const bool read = slot && limit && !s->ignored && try_reading(s, &now);
		const bool fits = read && slot < s->end &&
				  now.ticks - s->last_ticks < longest_gap &&
				  !(s->ready && !tries && pmcyc_needs_probes_(&s->clock) &&
				    probe_is_due(s, now.ticks));
		/* Under a debugger or strace, every system call is another switch. */
		const struct delayed_mark delayed = { head, stack, slot, read ? &now : NULL,
						      tries >= 3 };

		if (fits && now.ticks - s->last_ticks < limit && put(s, slot, head, now, stack))
			return;
		if (is_left_out(s, head))
			return;
		if (s->error) {
			process_count_lost(s->error);
			return;
		}
		/* With nothing to watch, a gap may be a switch. Mostly it is not. */
		if (fits && !delayed.urgent && pmcyc_switches_() == s->switches)
			put(s, slot, event_head(EVENT_SKIP, 0), now, stack);
		else if (!catch_up(&delayed))
			return;
		limit = longest_gap;
	}
}

void mark_frame(uint64_t name, uint64_t begin_ticks, uint64_t end_ticks)
{
	struct shelter saved;

	if (paused)
		return;
	mark(event_head(EVENT_SKIP, 0), 0);
	if (!shelter_enter(&saved))
		return;
	if (self->next && self->next <= self->end) {
		put_pair(self->next, event_head(EVENT_FRAME, name), begin_ticks, 0, end_ticks);
		self->next += 2;
	}
	shelter_leave(&saved);
	mark(event_head(EVENT_READY, 0), 0);
}
