/* SPDX-License-Identifier: MIT */
/* Reading any source for a mark, and syncs: the events that hold whole counter values. */
#ifndef RECORDER_SYNC_H
#define RECORDER_SYNC_H

#include "stream.h"

/* The ticks that a stamp's low bits can span. */
extern uint64_t longest_gap __attribute__((visibility("hidden")));

static inline bool hears_of_switches(const struct stream *s)
{
	return s->clock.source.paged || s->clock.switches.section;
}

/* Fails if the thread is known to have left its CPU. The caller has run a barrier. */
PMCYC_INLINE_ bool try_reading(struct stream *s, struct pmcyc_reading_ *now)
{
	struct pmcyc_clock *c = &s->clock;

	if (!c->source.by_call) {
		PMCYC_TRY_READ_(PMCYC_READ_LAST_, &c->reader, *now);
		/* The routine fails after an interrupt too, which a trace does not note. */
		if (now->cycles == PMCYC_READ_FAILED_ && c->source.paged && pmcyc_owned_(c) &&
		    pmcyc_page_shows_no_switch_(c))
			PMCYC_TRY_READ_(PMCYC_READ_LAST_, &c->reader, *now);
		return now->cycles != PMCYC_READ_FAILED_;
	}
	now->cycles = s->has_cycles ? pmcyc_source_read_(c).cycles : 0;
	now->ticks = pmcyc_source_ticks_(c);
	return now->cycles != PMCYC_NO_CYCLES_ && *c->reader.word == c->reader.expected;
}

/* Whether only probes can show the speed, because the marks miss some of the time or all cycles. */
static inline bool needs_probes(const struct stream *s)
{
	return trace->timing.misses_time || !s->has_cycles;
}

static inline bool probe_is_due(const struct stream *s, uint64_t now)
{
	return (int64_t)(now - s->clock.speed.probed_at) >= (int64_t)s->probe_gap;
}

/* Writes an event and the EVENT_MORE that follows it. */
void put_pair(struct event *slot, uint64_t head, uint64_t stamp, uint64_t more,
	      uint64_t more_stamp);

/* Needs the guard. "early" is a reading from before that was taken, or null. */
struct pmcyc_reading_ put_sync(struct stream *s, const struct pmcyc_reading_ *early);

#endif
