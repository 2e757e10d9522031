/* SPDX-License-Identifier: MIT */
/*
 * Reads one event of this thread on each PMU, and scales its count to make up for multiplexing.
 *
 * A reading from a page has two steps: the count, and the page's age, which needs the timer. The
 * age is read outside the region. A read of the timer takes a fixed time, not a fixed number of
 * cycles, so no overhead could cancel it at every speed of the core.
 */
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

/* A number, never 0, that changes whenever the kernel writes the page or the event changes PMU. */
static inline uint64_t pmcyc_page_version_(const struct pmcyc_reader_ *reader, int32_t live)
{
	return reader->expected + ((uint64_t)live << 48);
}
#endif

/* Sets the reading's age. Returns the version of the page that it holds for, or 0 if none. */
static inline uint64_t pmcyc_event_read_age_(const struct pmcyc_event_set_ *set,
					     struct pmcyc_event_reading_ *reading)
{
#if PMCYC_HAVE_COUNTER
	struct pmcyc_reader_ reader = { NULL, NULL, NULL, 0, 0, 0, 0, 0, 0 };
	const int32_t live =
		pmcyc_watch_running_event_(set->pages, (uint32_t)set->parts, 1, &reader);

	if (live < 0 || (~set->pages[live]->capabilities & PMCYC_PERF_HAS_TIME_))
		return 0;
	reading->age = pmcyc_page_age_(set->pages[live]);
	return *reader.word == reader.expected ? pmcyc_page_version_(&reader, live) : 0;
#else
	(void)set;
	(void)reading;
	return 0;
#endif
}

/* Brings the times of a reading from a page up to the moment at which its age was read. */
static inline void pmcyc_event_add_age_(struct pmcyc_event_reading_ *reading)
{
	reading->totals[reading->live].enabled += reading->age;
	reading->totals[reading->live].running += reading->age;
}

/*
 * Reads the count with no system call, and the times as the page has them. Returns 0 unless the
 * event is on a counter, and stays there during the read.
 */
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

	if (live < 0 || (~set->pages[live]->capabilities & PMCYC_PERF_HAS_TIME_))
		return 0;
	for (int32_t i = 0; i < set->parts; i++) {
		reading->totals[i].count = set->pages[i]->offset;
		reading->totals[i].enabled = set->pages[i]->enabled;
		reading->totals[i].running = set->pages[i]->running;
	}
	own = &reading->totals[live];
	reading->live = live;
	reading->version = pmcyc_page_version_(&reader, live);
	reader.rseq_cs = pmcyc_rseq_cs_(&reader.spare_rseq_cs);
	/*
	 * The routine returns 0 for a failure, but 0 is also a valid count. So add 1 to the base,
	 * and subtract it again afterwards.
	 */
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

/* Whether one time is over a quarter longer than another, by more than rounding explains. */
static inline int pmcyc_clearly_longer_(uint64_t ticks, uint64_t other)
{
	return ticks > other + other / 4 + 2;
}

/*
 * Whether a read by system calls took clearly longer than usual. With randomize_kstack_offset, one
 * call in 48 is that slow. The estimate of the usual time falls at once and rises slowly, so that
 * it follows a change of the core's speed.
 */
static inline int pmcyc_event_read_was_slow_(struct pmcyc_event_set_ *set, uint64_t ticks)
{
	const uint64_t usual = set->usual_ticks ? set->usual_ticks : ticks;
	const uint64_t risen = usual + usual / 16 + 1;

	set->usual_ticks = ticks < risen ? ticks : risen;
	return pmcyc_clearly_longer_(ticks, usual);
}

/*
 * Whether reads by system calls no longer take the time that they took when the overhead was
 * measured. The core's speed has then changed, and so have the cycles of those calls, because each
 * of them reads the timer.
 */
static inline int pmcyc_event_overhead_is_stale_(const struct pmcyc_event_set_ *set)
{
	return set->last.live < 0 && set->ticks_at_overhead &&
	       (pmcyc_clearly_longer_(set->usual_ticks, set->ticks_at_overhead) ||
		pmcyc_clearly_longer_(set->ticks_at_overhead, set->usual_ticks));
}

static inline void pmcyc_event_read_by_call_(struct pmcyc_event_set_ *set,
					     struct pmcyc_event_reading_ *reading)
{
	const uint64_t start = pmcyc_ticks();

	reading->live = -1;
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

/* The first step before a region, which is outside every event's count. */
static inline void pmcyc_event_read_age_before_(struct pmcyc_event_set_ *set)
{
	set->first.failed = set->first.slow = 0;
	set->first.version = pmcyc_event_read_age_(set, &set->first);
}

static inline void pmcyc_event_count_at_start_(struct pmcyc_event_set_ *set)
{
	const uint64_t version_of_age = set->first.version;

	if (pmcyc_event_read_pages_(set, &set->first) && set->first.version == version_of_age)
		pmcyc_event_add_age_(&set->first);
	else
		pmcyc_event_read_by_call_(set, &set->first);
}

/* Two readings from pages can be compared only if they are from the same PMU. */
static inline void pmcyc_event_count_at_end_(struct pmcyc_event_set_ *set)
{
	set->last.failed = set->last.slow = 0;
	if (!pmcyc_event_read_pages_(set, &set->last) ||
	    (set->first.live >= 0 && set->first.live != set->last.live))
		pmcyc_event_read_by_call_(set, &set->last);
}

/* The last step after a region, which is outside every event's count unless the page has changed. */
static inline void pmcyc_event_read_age_after_(struct pmcyc_event_set_ *set)
{
	if (set->last.live < 0)
		return;
	if (pmcyc_event_read_age_(set, &set->last) == set->last.version)
		pmcyc_event_add_age_(&set->last);
	else
		pmcyc_event_read_by_call_(set, &set->last);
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
	/*
	 * The times of two PMUs are read a moment apart, so a tiny shortfall is not multiplexing.
	 */
	if (most < (int64_t)sum.running && (double)sum.running >= 0.999 * (double)sum.enabled)
		sum.running = sum.enabled;
	return pmcyc_scale_count(zero, sum);
}

#endif
