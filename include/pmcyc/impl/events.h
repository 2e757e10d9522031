/* SPDX-License-Identifier: MIT */
/* Opening a thread's events, and counting a region. */
#ifndef PMCYC_IMPL_EVENTS_H
#define PMCYC_IMPL_EVENTS_H

#include <string.h>

#include "../pmu.h"
#include "../types/events.h"
#include "events_read.h"
#include "perf.h"
#include "pmu_list.h"
#include "rate.h"
#include "thread.h"

static inline int pmcyc_events_ours_(const struct pmcyc_events *e)
{
#if PMCYC_HAVE_COUNTER
	return e->owner_ && *e->owner_ == pmcyc_thread_();
#else
	return e->thread_ == pmcyc_sys_(SYS_gettid, 0, 0, 0, 0, 0);
#endif
}

PMCYC_SLOW_PATH_ void pmcyc_events_read_first_(struct pmcyc_events *e)
{
	e->begun_ = pmcyc_events_ours_(e);
	for (size_t i = 0; i < e->open_ && e->begun_; i++)
		pmcyc_event_read_age_before_(&e->sets_[i]);
	/* Work from before the region must not be counted in it. */
	pmcyc_barrier_();
	for (size_t i = 0; i < e->open_ && e->begun_; i++)
		pmcyc_event_count_at_start_(&e->sets_[i]);
}

/*
 * Whether the number of lost descriptors has changed. Reading an event costs less once its
 * descriptor is lost, so every event's overhead must then be measured again.
 */
static inline int pmcyc_events_newly_lost_(struct pmcyc_events *e)
{
	const uint64_t before = e->lost_;

	e->lost_ = 0;
	for (size_t i = 0; i < e->open_; i++)
		e->lost_ += e->sets_[i].last.failed == -EBADF;
	if (e->lost_ != before)
		e->measured_by_ = 0;
	return e->lost_ != before;
}

/*
 * Whether any event's overhead no longer holds. If so, the next region measures the overheads
 * again, unless they were measured only a moment ago.
 */
static inline int pmcyc_events_overhead_is_stale_(struct pmcyc_events *e)
{
	int stale = 0;

	for (size_t i = 0; i < e->open_; i++)
		stale |= pmcyc_event_overhead_is_stale_(&e->sets_[i]);
	if (stale && pmcyc_ticks() >= e->next_measurement_)
		e->measured_by_ = 0;
	return stale;
}

PMCYC_SLOW_PATH_ void pmcyc_events_read_last_(struct pmcyc_events *e)
{
	int ours = e->begun_ && pmcyc_events_ours_(e), slow = 0;

	for (size_t i = 0; i < e->open_ && ours; i++)
		pmcyc_event_count_at_end_(&e->sets_[i]);
	pmcyc_barrier_();
	for (size_t i = 0; i < e->open_ && ours; i++)
		pmcyc_event_read_age_after_(&e->sets_[i]);
	/* One event's slow read lies within the others' regions too. */
	for (size_t i = 0; i < e->open_; i++)
		slow |= e->sets_[i].first.slow | e->sets_[i].last.slow;
	slow |= pmcyc_events_overhead_is_stale_(e);
	ours = ours && !pmcyc_events_newly_lost_(e);
	for (size_t i = 0; i < e->open_; i++) {
		struct pmcyc_event *event = &e->event[i];
		struct pmcyc_scaled scaled = { 0, 0 };

		if (ours)
			scaled = pmcyc_event_between_(&e->sets_[i]);
		event->share = scaled.share;
		event->flags &=
			~(PMCYC_EVENT_SCALED | PMCYC_EVENT_NOT_COUNTED | PMCYC_EVENT_SLOW_READ);
		if (event->share > 0) {
			const double count = scaled.count - e->sets_[i].overhead;

			event->count = count > 0 ? count : 0;
			event->flags |= event->share < 1 ? PMCYC_EVENT_SCALED : 0;
			if (slow && !(event->flags & PMCYC_EVENT_USER_ONLY))
				event->flags |= PMCYC_EVENT_SLOW_READ;
		} else {
			event->count = __builtin_nan("");
			event->flags |= PMCYC_EVENT_NOT_COUNTED;
		}
	}
}

/*
 * Counts a region that is empty, or that only calls e->in_every_region_. The barriers and calls are
 * the same as in pmcyc_events_begin() and pmcyc_events_end().
 */
PMCYC_OUTLINE_ void pmcyc_events_empty_region_(struct pmcyc_events *e)
{
	void (*const region)(void *) = e->in_every_region_;
	void *const data = e->data_;

	if (region) {
		/*
		 * Run it once beforehand, so that any system calls of a first run are not counted.
		 */
		region(data);
		pmcyc_events_read_first_(e);
		pmcyc_barrier_();
		region(data);
		pmcyc_barrier_();
		pmcyc_events_read_last_(e);
	} else {
		pmcyc_events_read_first_(e);
		pmcyc_barrier_();
		pmcyc_barrier_();
		pmcyc_events_read_last_(e);
	}
	/* Prevent a tail call, because the instructions that prepare it would be counted. */
	__asm__ __volatile__("");
}

/* Barriers and reads vary in cost, so an overhead is the median of this many empty regions. */
#define PMCYC_EMPTY_REGIONS_ 61

/*
 * Reads on cold caches are slow too, so the overheads can look stale again and again. The pause
 * between two measurements is at least this many times as long as a measurement.
 */
#define PMCYC_PAUSE_PER_MEASUREMENT_ 20

/*
 * Sets each event's overhead to its count in pmcyc_events_empty_region_(). The counts of the last
 * real region are preserved.
 */
PMCYC_OUTLINE_ void pmcyc_events_measure_overhead_(struct pmcyc_events *e)
{
	const uint64_t start = pmcyc_ticks();
	struct pmcyc_event before[PMCYC_MAX_EVENTS];
	float counts[PMCYC_MAX_EVENTS][PMCYC_EMPTY_REGIONS_];
	int counted[PMCYC_MAX_EVENTS] = { 0 };

	if (!pmcyc_events_ours_(e))
		return;
	memcpy(before, e->event, sizeof(before));
	for (size_t i = 0; i < PMCYC_MAX_EVENTS; i++) {
		e->sets_[i].overhead = 0;
		e->sets_[i].ticks_at_overhead = 0;
	}
	for (int round = 0; round < PMCYC_EMPTY_REGIONS_; round++) {
		e->measured_by_ = (uintptr_t)pmcyc_events_read_last_;
		pmcyc_events_empty_region_(e);
		for (size_t i = 0; i < e->open_; i++) {
			if (e->event[i].share >= 1 && !(e->event[i].flags & PMCYC_EVENT_SLOW_READ))
				pmcyc_insert_(counts[i], counted[i]++, e->event[i].count);
		}
	}
	for (size_t i = 0; i < e->open_; i++) {
		e->sets_[i].overhead = counted[i] ? counts[i][counted[i] / 2] : 0;
		e->sets_[i].ticks_at_overhead = e->sets_[i].usual_ticks;
	}
	e->next_measurement_ = start + (pmcyc_ticks() - start) * (1 + PMCYC_PAUSE_PER_MEASUREMENT_);
	memcpy(e->event, before, sizeof(before));
	e->begun_ = 0;
}

/* Each file has its own copy of this code, and each copy has its own overhead. */
PMCYC_SLOW_PATH_ void pmcyc_events_check_overhead_(struct pmcyc_events *e)
{
	if (e->measured_by_ != (uintptr_t)pmcyc_events_read_last_)
		pmcyc_events_measure_overhead_(e);
}

static inline void pmcyc_events_close_last_(struct pmcyc_events *e)
{
	struct pmcyc_event_set_ *set = &e->sets_[e->open_ - 1];

	for (int32_t i = 0; i < set->parts; i++) {
#if PMCYC_HAVE_COUNTER
		/* A forked child did not inherit the pages, and may have reused their addresses. */
		if (*e->owner_)
			pmcyc_unmap_(set->pages[i]);
#endif
		pmcyc_close_fd_(&set->fds[i], PMCYC_PERF_IOC_ID_);
	}
	set->parts = 0;
}

PMCYC_API_ void pmcyc_events_close(struct pmcyc_events *e)
{
	for (; e->open_; e->open_--)
		pmcyc_events_close_last_(e);
#if PMCYC_HAVE_COUNTER
	pmcyc_unmap_(e->owner_);
#endif
	e->owner_ = NULL;
}

/* The PMUs to open events on, and for each the descriptor of the current group's leader, or -1. */
struct pmcyc_event_places_ {
	struct pmcyc_pmu pmus[PMCYC_MAX_PMUS];
	int count, leaders[PMCYC_MAX_PMUS];
};

/*
 * Opens one perf event. If counting the kernel is not permitted, it counts only user space. Returns
 * 0 or -errno.
 */
static inline int pmcyc_event_open_one_(struct pmcyc_perf_attr_ *attr, int *leader,
					struct pmcyc_event *event, struct pmcyc_fd_ *kept)
{
	/* Context switches and migrations happen in the kernel alone, and would count 0. */
	const int needs_kernel = attr->type == PMCYC_TYPE_SOFTWARE && attr->config - 3 < 2;
	int fd = pmcyc_perf_event_(attr, *leader), err;

	if (fd == -EACCES && !attr->flags && !needs_kernel) {
		attr->flags = PMCYC_PERF_USER_ONLY_;
		fd = pmcyc_perf_event_(attr, *leader);
	}
	/* An event that does not fit into its group is opened outside the group. */
	if (fd == -EINVAL && *leader >= 0)
		fd = pmcyc_perf_event_(attr, -1);
	err = pmcyc_keep_fd_(kept, fd, PMCYC_LOWEST_FD_, PMCYC_PERF_IOC_ID_);
	*leader = *leader < 0 && !err ? (int)kept->number : *leader;
	event->flags |= attr->flags == PMCYC_PERF_USER_ONLY_ ? PMCYC_EVENT_USER_ONLY : 0;
	return err;
}

static inline struct pmcyc_perf_attr_ pmcyc_event_attr_(struct pmcyc_event_id request,
							unsigned int only)
{
	struct pmcyc_perf_attr_ attr = { request.type, 0, request.config, 0, 0, 0, 0, 0, 0 };

	attr.read_format = PMCYC_PERF_WITH_TIMES_;
	if (only)
		attr.flags =
			only == PMCYC_ONLY_USER ? PMCYC_PERF_USER_ONLY_ : PMCYC_PERF_KERNEL_ONLY_;
	return attr;
}

static inline int pmcyc_event_open_(struct pmcyc_events *e, const struct pmcyc_event_spec *spec,
				    const struct pmcyc_event_id *id,
				    struct pmcyc_event_places_ *places)
{
	struct pmcyc_event_set_ *set = &e->sets_[e->count];
	struct pmcyc_event *event = &e->event[e->count];
	const int on_pmu = places->count > 0 && id->type != PMCYC_TYPE_SOFTWARE;

	for (int i = 0; i < (on_pmu ? places->count : 1); i++) {
		const struct pmcyc_pmu *pmu = on_pmu ? &places->pmus[i] : NULL;
		struct pmcyc_event_id request;
		const enum pmcyc_support support = pmcyc_event_for_pmu(id, pmu, &request);
		struct pmcyc_perf_attr_ attr = pmcyc_event_attr_(request, spec->only);
		/*
		 * A software event counts on every core type, so it cannot join the group of one
		 * type's PMU.
		 */
		int alone = -1,
		    *leader = on_pmu || places->count <= 1 ? &places->leaders[i] : &alone, err;

		if (support == PMCYC_UNSUPPORTED || (pmu && !pmcyc_event_is_for(spec, pmu)))
			continue;
		if (pmu && places->count > 1 && attr.type != pmu->type)
			attr.config |= (uint64_t)pmu->type << 32;
		attr.config1 = on_pmu && e->user_read ? PMCYC_PERF_USER_READ_ : 0;
		err = pmcyc_event_open_one_(&attr, leader, event, &set->fds[set->parts]);
		if (pmcyc_is_no_such_event(err))
			continue;
		if (err)
			return err;
		event->flags |= support == PMCYC_UNVERIFIED ? PMCYC_EVENT_UNVERIFIED : 0;
#if PMCYC_HAVE_COUNTER
		if (attr.config1)
			set->pages[set->parts] = (const struct pmcyc_perf_page_ *)pmcyc_map_(
				set->fds[set->parts].number, 0);
#endif
		if (!set->pages[set->parts++] && attr.config1)
			return -ENOMEM;
	}
	return set->parts ? 0 : -ENOTSUP;
}

/*
 * Opens the events of a list, and appends them to those that are already open. Fails as
 * pmcyc_events_open() does. If "errors" is not null, however, an event that cannot be opened is no
 * failure: its -errno is stored in that array, and the event is never counted.
 */
static inline int pmcyc_events_add_(struct pmcyc_events *e, const char *names, int *errors)
{
	struct pmcyc_event_parser parser = pmcyc_parse_events(names);
	struct pmcyc_event_places_ places;
	struct pmcyc_event_spec spec;
	struct pmcyc_event_id id;
	int parsed = 1, err = 0;

	places.count = PMCYC_HAVE_COUNTER ? pmcyc_list_pmus_(places.pmus) : 0;
	if (places.count < 0 && places.count != -ENODEV && !errors)
		return places.count;
	memset(places.leaders, -1, sizeof(places.leaders));
	while (parsed > 0 && (parsed = pmcyc_next_event(&parser, &spec)) != 0) {
		if (e->count == PMCYC_MAX_EVENTS) {
			e->count--;
			return -E2BIG;
		}
		if (!spec.follows || err)
			memset(places.leaders, -1, sizeof(places.leaders));
		memcpy(e->event[e->count].name, spec.label, sizeof(e->event[0].name) - 1);
		e->open_++;
		err = parsed < 0 ? parsed : pmcyc_event_by_name(spec.name, &id);
		err = err ? err : pmcyc_event_open_(e, &spec, &id, &places);
		if (err && !errors)
			return err;
		if (err) {
			pmcyc_events_close_last_(e);
			errors[e->count] = err;
		}
		e->count++;
	}
	return 0;
}

/* Whether a file of sysfs or procfs holds 1. */
static inline int pmcyc_file_says_1_(const char *path)
{
	const int fd = pmcyc_open_file_(PMCYC_AT_FDCWD_, path);
	char value = 0;

	if (fd < 0)
		return 0;
	pmcyc_sys_(SYS_read, fd, (long)&value, 1, 0, 0);
	pmcyc_close_file_(fd);
	return value == '1';
}

static inline int pmcyc_events_prepare_(struct pmcyc_events *e)
{
	memset(e, 0, sizeof(*e));
	e->thread_ = (int32_t)pmcyc_sys_(SYS_gettid, 0, 0, 0, 0, 0);
#if PMCYC_HAVE_COUNTER
	e->user_read =
		pmcyc_file_says_1_("/proc/sys/kernel/perf_user_access") && !pmcyc_under_valgrind_();
	e->owner_ = pmcyc_map_owner_();
	if (!e->owner_)
		return -ENOMEM;
#endif
	return 0;
}

PMCYC_API_ int pmcyc_events_open(struct pmcyc_events *e, const char *names)
{
	int err = pmcyc_events_prepare_(e);

	if (!err)
		err = pmcyc_events_add_(e, names, NULL);
	if (err || !e->count) {
		pmcyc_events_close(e);
		return err ? err : -EINVAL;
	}
	pmcyc_events_measure_overhead_(e);
	/* Until a real region has run, there is no count. */
	pmcyc_events_read_last_(e);
	return 0;
}

#endif
