// SPDX-License-Identifier: MIT
/* Marks off the usual path: a thread's start and end, switches, long gaps, full chunks and pauses. */
#include "sync.h"

#include <limits.h>
#include <pthread.h>
#include <unistd.h>

#include "quick_mark.h"

uint64_t gap_bits;

static uint64_t gap_limit, usual_gap_limit;
static bool paused;

static uint64_t whole_log2(uint64_t value)
{
	return (uint64_t)(63 - __builtin_clzll(value | 1));
}

static void set_gap_limits(const struct stream *s)
{
	/* The rate at the start may be an idle core's. Allow for eight times that, and for 8 GHz. */
	const uint64_t hz = trace->hz > PMCYC_NS_HZ_ ? trace->hz : PMCYC_NS_HZ_;
	const uint64_t by_cycles =
		pmcyc_rescale_(UINT64_C(1) << (CYCLE_BITS - 3), hz, trace->tick_hz);
	const uint64_t by_ticks = UINT64_C(1) << (TICK_BITS - 1);

	longest_gap = UINT64_C(1) << whole_log2((by_cycles < by_ticks ? by_cycles : by_ticks) + 2);
	if (!hears_of_switches(s))
		usual_gap_limit = s->clock.timer.shortest_switch + 2;
	else if (!usual_gap_limit)
		usual_gap_limit = longest_gap;
	stream_pause(paused);
}

void stream_pause(bool pause)
{
	__atomic_store_n(&paused, pause, __ATOMIC_RELAXED);
	__atomic_store_n(&gap_limit, pause ? 0 : usual_gap_limit, __ATOMIC_RELAXED);
	__atomic_store_n(&gap_bits, whole_log2(gap_limit), __ATOMIC_RELAXED);
}

static PER_THREAD uint64_t childs_id; /* chosen before a fork, for the child's stream */
static PER_THREAD pid_t forker;
static pthread_key_t at_thread_exit;

static void end_stream(void)
{
	struct stream *s = self;
	struct guard saved;

	mark(event_head(EVENT_FINISH, 0), 0);
	if (!guard_enter(&saved))
		return;
	stream_close(s);
	guard_leave(&saved);
}

/* Other keys' destructors may start another stream. After their last round, none would be closed. */
static void finish(void *value)
{
	static PER_THREAD int rounds;

	if (self->id)
		end_stream();
	if (++rounds < PTHREAD_DESTRUCTOR_ITERATIONS)
		pthread_setspecific(at_thread_exit, value);
	else
		self = quick_stream = &ignored_stream;
}

/* Other destructors may still record, so the stream stays. */
__attribute__((destructor)) static void at_exit(void)
{
	struct guard saved;

	if (!self->id)
		return;
	mark(event_head(EVENT_READY, 0), 0);
	if (guard_enter(&saved)) {
		stream_check_name(self);
		guard_leave(&saved);
	}
}

static void before_fork(void)
{
	struct guard saved;

	childs_id = self->id ? process_new_id() : 0;
	forker = getpid();
	if (!childs_id)
		return;
	mark(event_head(EVENT_FORK, childs_id), 0);
	/* The reader must come to the fork before it comes to the child. */
	self->in_place = true;
	if (guard_enter(&saved)) {
		ring_settle(self);
		guard_leave(&saved);
	}
}

static void set_up(void)
{
	pthread_key_create(&at_thread_exit, finish);
	pthread_atfork(before_fork, NULL, NULL);
}

static struct stream *start_thread(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct stream *s =
		stream_start(childs_id && forker != getpid() ? childs_id : process_new_id());

	if (!s)
		return NULL;
	childs_id = 0;
	pthread_once(&once, set_up);
	pthread_setspecific(at_thread_exit, s);
	return s;
}

/* Calls and regions may have ended unseen. Which calls, only a stack pointer can tell. */
static void resume_after_pause(struct stream *s, struct pmcyc_reading_ now, uintptr_t stack)
{
	if (stack)
		put(s, s->next, event_head(EVENT_UNWIND, 0), now, stack);
	put(s, s->next, event_head(EVENT_END, s->unrecorded_ends), now, stack);
	s->unrecorded_ends = 0;
	s->missed = false;
}

/* Signals stay blocked meanwhile, or a handler's calls would pass for empty ones. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static void leave_after_empty_calls(struct stream *s, const struct guard *saved)
{
	inside_guard = false;
	quick_stream = s;
	record_empty_calls();
	mark(event_head(EVENT_READY, 0), 0);
	s->ready = true;
	guard_leave(saved);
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
 * mark itself is best made after leaving the guard, as that would be charged to it.
 * Returns whether it is still to be made.
 */
/* NOLINTNEXTLINE(misc-no-recursion): once, for a new thread's empty calls */
static bool catch_up(const struct delayed_mark *delayed)
{
	struct guard saved;
	struct stream *s;
	bool fresh;

	if (!guard_enter(&saved))
		return false;
	fresh = !self->id;
	s = fresh ? start_thread() : self;
	if (s && !s->last_ticks)
		s->in_place = true;
	if (s && fresh)
		set_gap_limits(s);
	else if (s && !s->error)
		put_sync(s, s->next == delayed->slot ? delayed->early : NULL);
	if (s && !s->error &&
	    (s->end - s->next > SPARE_EVENTS || (stream_check_name(s), ring_advance(s)))) {
		const struct pmcyc_reading_ now = put_sync(s, NULL);

		if (s->missed)
			resume_after_pause(s, now, delayed->stack);
		if (delayed->urgent)
			put(s, s->next, delayed->head, now, delayed->stack);
	}
	if (fresh && s && !s->error)
		leave_after_empty_calls(s, &saved);
	else
		guard_leave(&saved);

	if (!s || s->error) {
		process_count_lost(s ? s->error : ENOMEM);
		return false;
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
	uint64_t limit = gap_limit;

	if (!process_is_loaded || inside_guard)
		return;
	for (int tries = self->retried_at && self->retried_at == self->next;; tries++) {
		struct stream *s = self;
		struct event *slot = s->next;
		struct pmcyc_reading_ now;
		const bool read = slot && limit && !s->ignored && try_reading(s, &now);
		/* s->ready is tested last, so that the empty calls cost what later ones do. */
		const bool fits =
			read && slot < s->end && now.ticks - s->last_ticks < longest_gap &&
			!(!tries && needs_probes(s) && probe_is_due(s, now.ticks) && s->ready);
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
		/* Where nothing tells of switches, a long gap may be one: ask the kernel. */
		if (fits && !delayed.urgent && pmcyc_count_switches_() == s->switches)
			put(s, slot, event_head(EVENT_SKIP, 0), now, stack);
		else if (!catch_up(&delayed))
			return;
		/* Once more by the usual path, whose overhead is the one that is known. */
		if (PMCYC_HAVE_COUNTER && !tries && self->expected != NO_USUAL_PATH) {
			self->retried_at = self->next;
			mark(head, stack);
			return;
		}
		limit = longest_gap;
	}
}

void mark_frame(uint64_t name, uint64_t begin_ticks, uint64_t end_ticks)
{
	struct guard saved;

	if (paused)
		return;
	mark(event_head(EVENT_SKIP, 0), 0);
	if (!guard_enter(&saved))
		return;
	if (self->next && self->next <= self->end) {
		put_pair(self->next, event_head(EVENT_FRAME, name), begin_ticks, 0, end_ticks);
		self->next += 2;
	}
	guard_leave(&saved);
	mark(event_head(EVENT_READY, 0), 0);
}

void stream_set_name(const char *name)
{
	struct guard saved;

	mark(event_head(EVENT_READY, 0), 0);
	if (self->id && guard_enter(&saved)) {
		self->named = true;
		stream_note_name(self, name);
		guard_leave(&saved);
	}
}

void stream_ignore(void)
{
	mark(event_head(EVENT_READY, 0), 0);
	if (self->id) {
		self->ignored = true;
		self->expected = NO_USUAL_PATH;
	}
}
