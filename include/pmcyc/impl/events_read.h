/* SPDX-License-Identifier: MIT */
/* Reading one event of this thread on each PMU, and scaling what it missed. */
#ifndef PMCYC_IMPL_EVENTS_READ_H
#define PMCYC_IMPL_EVENTS_READ_H

#include "../pmu.h"
#include "../raw.h"
#include "events_state.h"
#include "perf.h"
#include "reader.h"
#include "thread.h"

#if PMCYC_HAVE_COUNTER
/* Nanoseconds since the kernel last wrote the page. */
static inline uint64_t pmcyc_page_age_(const struct pmcyc_perf_page_ *page)
{
	const uint64_t epoch = page->time_cycles, shift = page->time_shift, mult = page->time_mult;
	const uint64_t ticks = epoch + ((pmcyc_ticks() - epoch) & page->time_mask);

	return page->time_offset + (ticks >> shift) * mult +
	       ((ticks & ((UINT64_C(1) << shift) - 1)) * mult >> shift);
}
#endif

/* Fails unless the event is on a counter, and stays there while it is read. */
static inline int pmcyc_event_read_pages_(const struct pmcyc_event_set_ *set,
					  struct pmcyc_event_reading_ *reading)
{
#if PMCYC_HAVE_COUNTER
	const uintptr_t self = pmcyc_thread_();
	struct pmcyc_reader_ reader = { &self, NULL, NULL, 0, 0, 0, 0, 0, 0 };
	const int32_t live =
		pmcyc_watch_running_event_(set->pages, (uint32_t)set->parts, 1, &reader);
	struct pmcyc_event_totals *own;
	struct pmcyc_reading_ now;
	uint64_t age;

	if (live < 0 || (~set->pages[live]->capabilities & PMCYC_PERF_HAS_TIME_))
		return 0;
	for (int32_t i = 0; i < set->parts; i++) {
		reading->totals[i].count = set->pages[i]->offset;
		reading->totals[i].enabled = set->pages[i]->enabled;
		reading->totals[i].running = set->pages[i]->running;
	}
	age = pmcyc_page_age_(set->pages[live]);
	own = &reading->totals[live];
	own->enabled += age;
	own->running += age;
	reading->live = live;
	reader.rseq_cs = pmcyc_rseq_cs_(&reader.spare_rseq_cs);
	/* The routine returns 0 for a failure, and an event's count can be 0: so it adds 1. */
	reader.base = own->count + 1;
	PMCYC_TRY_READ_(PMCYC_READ_COUNT_, &reader, now);
	own->count = now.cycles - 1;
	return now.cycles != PMCYC_READ_FAILED_;
#else
	(void)set;
	(void)reading;
	return 0;
#endif
}

/*
 * Whether a read by system calls took over a quarter longer than usual, and more than the timer's
 * rounding explains. With randomize_kstack_offset, one call in 48 does. The usual time falls at
 * once and rises slowly, so that it follows a change of the core's speed.
 */
static inline int pmcyc_event_read_was_slow_(struct pmcyc_event_set_ *set, uint64_t ticks)
{
	const uint64_t usual = set->usual_ticks ? set->usual_ticks : ticks;
	const uint64_t risen = usual + usual / 16 + 1;

	set->usual_ticks = ticks < risen ? ticks : risen;
	return ticks > usual + usual / 4 + 2;
}

/* "like" is the reading that this one will be compared with, or null. */
static inline void pmcyc_event_read_(struct pmcyc_event_set_ *set,
				     struct pmcyc_event_reading_ *reading,
				     const struct pmcyc_event_reading_ *like)
{
	uint64_t start;

	reading->failed = reading->slow = 0;
	if (pmcyc_event_read_pages_(set, reading) &&
	    (!like || like->live < 0 || like->live == reading->live))
		return;
	reading->live = -1;
	start = pmcyc_ticks();
	for (int32_t i = 0; i < set->parts; i++) {
		uint64_t words[4] = { 0, 0, 0, 0 };
		const int err = pmcyc_read_event_fd_(&set->fds[i], words, 4);

		reading->failed = err && reading->failed != -EBADF ? err : reading->failed;
		reading->totals[i].count = words[0];
		reading->totals[i].enabled = words[1];
		reading->totals[i].running = words[2];
	}
	reading->slow = pmcyc_event_read_was_slow_(set, pmcyc_ticks() - start);
}

/* The count between the two readings, summed over the PMUs. */
static inline struct pmcyc_scaled pmcyc_event_between_(const struct pmcyc_event_set_ *set)
{
	const struct pmcyc_event_totals zero = { 0, 0, 0 };
	const struct pmcyc_event_totals *first = set->first.totals, *last = set->last.totals;
	int32_t reference = set->first.live >= 0 ? set->first.live : set->last.live, busiest = 0;
	struct pmcyc_scaled whole = { 0, 0 };
	struct pmcyc_event_totals sum = zero;
	int64_t most = -1;

	if (!set->parts || set->first.failed || set->last.failed)
		return whole;
	for (int32_t i = 0; i < set->parts; i++) {
		const int64_t running = (int64_t)(last[i].running - first[i].running);

		sum.count += last[i].count - first[i].count;
		sum.running += (uint64_t)running;
		busiest = running > most ? i : busiest;
		most = running > most ? running : most;
	}
	reference = reference < 0 ? busiest : reference;
	sum.enabled = last[reference].enabled - first[reference].enabled;
	sum.count = (int64_t)sum.count < 0 ? 0 : sum.count;

	/* A region can be shorter than a tick. */
	if ((int64_t)sum.enabled <= 0) {
		whole.count = (double)sum.count;
		whole.share = sum.count || (set->first.live >= 0 && set->last.live >= 0);
		return whole;
	}
	/* Two PMUs' times are read a moment apart. */
	if (most < (int64_t)sum.running && (double)sum.running >= 0.999 * (double)sum.enabled)
		sum.running = sum.enabled;
	return pmcyc_scale_count(zero, sum);
}

#endif
