/* SPDX-License-Identifier: MIT */
/* Reading any source for a mark, and syncs: the events that hold whole counter values. */
#ifndef RECORDER_SYNC_H
#define RECORDER_SYNC_H

#include "stream.h"

/* The ticks that a stamp's low bits can span. */
extern uint64_t longest_gap __attribute__((visibility("hidden")));

static inline bool hears_of_switches(const struct stream *s)
{
	return s->clock.rseq_tells || s->clock.source == PMCYC_SOURCE_PERF;
}

/* Changes nothing, and fails if the thread is known to have left its CPU. */
PMCYC_INLINE_ bool try_reading(struct stream *s, struct pmcyc_reading_ *now)
{
	struct pmcyc_clock *c = &s->clock;
	struct pmcyc_mark quick;

	if (s->has_cycles && c->page->reads[PMCYC_READ_LAST_].code) {
		PMCYC_CALL_ROUTINE_(c, PMCYC_READ_LAST_, "", quick);
		*now = (struct pmcyc_reading_){ quick.cycles_, quick.ticks_ };
		return quick.cycles_;
	}
	if (hears_of_switches(s) && s->has_cycles && !pmcyc_epoch_is_current_(c))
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
	return now->cycles != PMCYC_NO_CYCLES_ && (!c->rseq_tells || pmcyc_rseq_is_set_(c));
}

static inline bool probe_is_due(const struct stream *s, uint64_t now)
{
	return now - s->clock.probed_at >= s->clock.probe_gap;
}

/* Writes an event and the EVENT_MORE that follows it. */
void put_pair(struct event *slot, uint64_t head, uint64_t stamp, uint64_t more,
	      uint64_t more_stamp);

/* Needs the guard. "early" is a reading from before that was taken, or null. */
struct pmcyc_reading_ put_sync(struct stream *s, const struct pmcyc_reading_ *early);

#endif
