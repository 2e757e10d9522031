// SPDX-License-Identifier: MIT
#include "sync.h"

#include <time.h>

#include "gap_notes.h"

/*
 * If the marks alone can show a rise in the CPU's speed, each probe that finds no change doubles
 * the interval between probes, up to this factor.
 */
#define LONGEST_BACKOFF 16

/*
 * Whether only probes can measure the CPU's speed, because the counter misses some of the time, or
 * because there is no counter.
 */
static bool needs_probes(const struct late_mark *late)
{
	return !shared_taps.plan.shows_rate || late->cycles == PMCYC_TAP_NO_CYCLES_;
}

/*
 * Returns the ticks until the next sync. The truncated counters in a stamp must not wrap before
 * then, even if the CPU runs at 8 times its known rate.
 */
static uint64_t time_between_syncs(const struct stream *s, const struct late_mark *late)
{
	const uint64_t hz = s->hz > 1000000000 ? s->hz : 1000000000;
	const uint64_t by_cycles = (shared_taps.plan.tick_hz << (CYCLE_BITS - 3)) / hz;
	const uint64_t by_ticks = UINT64_C(1) << (TICK_BITS - 1);
	const uint64_t most = by_cycles < by_ticks ? by_cycles : by_ticks;

	return needs_probes(late) && s->probe_gap < most ? s->probe_gap : most;
}

/* Returns the core's speed in Hz if it is time to measure that, and otherwise 0. */
static uint64_t probe_if_due(struct stream *s, const struct late_mark *late)
{
	const uint64_t shortest_gap = shared_taps.plan.probe_gap, before = s->hz;

	if (late->ticks < s->probed_at + (needs_probes(late) ? shortest_gap : s->probe_gap))
		return 0;
	s->probed_at = late->ticks;
	s->hz = pmcyc_tap_probe_(&shared_taps.plan, before);
	if (s->hz != before || needs_probes(late) || !s->probe_gap)
		s->probe_gap = shortest_gap;
	else if (s->probe_gap < LONGEST_BACKOFF * shortest_gap)
		s->probe_gap *= 2;
	return LOW_BITS(s->hz, VALUE_BITS - SYNC_FLAG_BITS);
}

static uint64_t flags_of(const struct stream *s, const struct pmcyc_tap_view_ *view,
			 const struct late_mark *late)
{
	const uint64_t cpu = (uint64_t)view->cpu + 1;

	return (view->switched ? SYNC_SWITCHED : 0) | (view->same_cpu ? SYNC_SAME_CPU : 0) |
	       (late->cycles == PMCYC_TAP_NO_CYCLES_ ? SYNC_NO_CYCLES : 0) |
	       (shared_taps.plan.counts & PMCYC_COUNTS_THREAD ? SYNC_OWN_CYCLES : 0) |
	       (s->missed || s->lost ? SYNC_MISSED : 0) |
	       (cpu >> SYNC_CPU_BITS ? 0 : cpu << SYNC_CPU_SHIFT);
}

/*
 * Calls and regions may have ended while marks were paused or lost, so this appends events that end
 * them. After a pause, the reader finds the calls that have ended from the stack pointer.
 */
static enum appended put_what_was_missed(struct stream *s, struct late_mark *late)
{
	enum appended result = APPENDED;

	if (s->lost || (s->missed && late->stack))
		result = stream_append(
			s, &late->cursor,
			stamped(event_head(EVENT_UNWIND, s->lost ? UNWIND_BY_LOSS : 0), late));
	if (result == APPENDED && s->unrecorded_ends)
		result = stream_append(s, &late->cursor,
				       stamped(event_head(EVENT_END, s->unrecorded_ends), late));
	/* The time until the next event is still the recorder's. */
	if (result == APPENDED && (s->lost || s->missed))
		result = stream_append(s, &late->cursor, stamped(event_head(EVENT_SKIP, 0), late));
	if (result == APPENDED) {
		s->unrecorded_ends = 0;
		s->missed = s->lost = false;
	}
	return result;
}

enum appended put_sync(struct stream *s, struct late_mark *late)
{
	struct pmcyc_tap_view_ view;
	enum appended result;
	uint64_t cpu_ns, flags;

	pmcyc_tap_look_(&s->tap, &view);
	/*
	 * Keep the mark's own reading where it is usable, because it was taken before the system
	 * calls in pmcyc_tap_look_().
	 */
	if (!late->cycles || view.switched ||
	    (late->cycles == PMCYC_TAP_NO_CYCLES_) != (view.cycles == PMCYC_TAP_NO_CYCLES_)) {
		late->cycles = view.cycles;
		late->ticks = view.ticks;
	}
	cpu_ns = kernel_ns(CLOCK_THREAD_CPUTIME_ID);
	flags = flags_of(s, &view, late) | probe_if_due(s, late) << SYNC_FLAG_BITS;
	result = stream_append_pair(s, &late->cursor,
				    (struct event){ event_head(EVENT_SYNC, flags), late->ticks },
				    late->cycles, cpu_ns);
	if (result == APPENDED)
		result = put_gap_notes(s, &late->cursor, true, view.reader.expected);
	if (result == APPENDED)
		result = put_what_was_missed(s, late);
	if (result == APPENDED && late->urgent)
		result = stream_append(s, &late->cursor, stamped(late->head, late));
	if (result != APPENDED)
		return result;
	s->sync_due = late->ticks + time_between_syncs(s, late);
	/*
	 * Keep the quick path off if events are counted, or if a region is open that began during a
	 * pause. Only the slow path counts events, and drops the end of such a region.
	 */
	s->quick_until = pmcyc_tap_resume_(&s->tap, &view) && !s->unrecorded_regions && !s->counts ?
				 s->sync_due :
				 0;
	return APPENDED;
}
