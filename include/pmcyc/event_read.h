/* SPDX-License-Identifier: MIT */
/* Private: reading one event of this thread on each PMU, and scaling what it missed. */
#ifndef PMCYC_EVENT_READ_H
#define PMCYC_EVENT_READ_H

#include "pmu.h"

/* As read() gives it: the times are the thread's nanoseconds. */
struct pmcyc_tally_ {
	uint64_t count, enabled, running;
};

struct pmcyc_event_reading_ {
	struct pmcyc_tally_ tallies[PMCYC_MAX_PMUS_];
	int32_t live; /* the one tally whose "enabled" is current, or -1 for all */
	int32_t failed;
};

/* One event, on each PMU that has it. */
struct pmcyc_event_set_ {
	int32_t parts, fds[PMCYC_MAX_PMUS_];
	const struct pmcyc_perf_page_ *pages[PMCYC_MAX_PMUS_]; /* null without user reads */
	struct pmcyc_event_reading_ first, last;
	double overhead;
};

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
	for (int32_t live = 0; live < set->parts && set->pages[live]; live++) {
		const struct pmcyc_perf_page_ *page = set->pages[live];
		const uint32_t lock = page->lock, number = page->index - 1U;
		uint64_t age;

		if (number >= 32 || (~page->capabilities & PMCYC_PERF_HAS_TIME_))
			continue;
		for (int32_t i = 0; i < set->parts; i++) {
			reading->tallies[i].count = set->pages[i]->offset;
			reading->tallies[i].enabled = set->pages[i]->enabled;
			reading->tallies[i].running = set->pages[i]->running;
		}
		age = pmcyc_page_age_(page);
		reading->tallies[live].enabled += age;
		reading->tallies[live].running += age;
		reading->live = live;
		if (page->lock != lock)
			return 0;
		reading->tallies[live].count +=
			(uint64_t)(int64_t)(int32_t)pmcyc_perf_counter_(number);
		return page->lock == lock;
	}
#else
	(void)set;
	(void)reading;
#endif
	return 0;
}

/* "like" is the reading that this one is to be held against, or null. */
static inline void pmcyc_event_read_(const struct pmcyc_event_set_ *set,
				     struct pmcyc_event_reading_ *reading,
				     const struct pmcyc_event_reading_ *like)
{
	reading->failed = 0;
	if (pmcyc_event_read_pages_(set, reading) &&
	    (!like || like->live < 0 || like->live == reading->live))
		return;
	reading->live = -1;
	for (int32_t i = 0; i < set->parts; i++)
		reading->failed |= pmcyc_sys_(SYS_read, set->fds[i], (long)&reading->tallies[i],
					      sizeof(reading->tallies[i]), 0, 0) <= 0;
}

/* The count between the two readings. Returns the share of that time that it covers. */
static inline double pmcyc_event_between_(const struct pmcyc_event_set_ *set, double *count)
{
	int32_t reference = set->first.live >= 0 ? set->first.live : set->last.live;
	double running = 0, most = -1, enabled;
	int32_t busiest = 0;

	*count = 0;
	if (set->first.failed || set->last.failed)
		return 0;
	for (int32_t i = 0; i < set->parts; i++) {
		const struct pmcyc_tally_ *first = &set->first.tallies[i],
					  *last = &set->last.tallies[i];
		const double own = (double)(int64_t)(last->running - first->running);

		*count += (double)(int64_t)(last->count - first->count);
		running += own;
		busiest = own > most ? i : busiest;
		most = own > most ? own : most;
	}
	reference = reference < 0 ? busiest : reference;
	enabled = (double)(int64_t)(set->last.tallies[reference].enabled -
				    set->first.tallies[reference].enabled);
	/* A region can be shorter than a tick. */
	if (enabled <= 0)
		return *count > 0 || (set->first.live >= 0 && set->last.live >= 0);
	/* Two PMUs' times are read a moment apart. */
	if (running >= (most < running ? 0.999 * enabled : enabled))
		return 1;
	return running > 0 ? running / enabled : 0;
}

#endif
