/* SPDX-License-Identifier: MIT */
/*
 * Counting PMU events around a region of one thread, on every core type. It
 * reads in user space where the kernel allows that, and by system call elsewhere.
 *
 *	struct pmcyc_events e;
 *
 *	if (pmcyc_events_open(&e, "instructions,l1d_cache_refill") == 0) {
 *		pmcyc_events_begin(&e);
 *		work();
 *		pmcyc_events_end(&e);
 *		use(e.event[1].count, e.event[1].flags);
 *		pmcyc_events_close(&e);
 *	}
 */
#ifndef PMCYC_EVENTS_H
#define PMCYC_EVENTS_H

#include "event_names.h"
#include "event_read.h"
#include "watch.h"

#define PMCYC_MAX_EVENTS 32

#define PMCYC_EVENT_SCALED 1U /* it shared a counter, and is scaled up from "share" */
#define PMCYC_EVENT_NOT_COUNTED 2U /* it had no counter, or this is another thread: count is NaN */
#define PMCYC_EVENT_UNVERIFIED 4U /* a core without this code would count 0, and not say so */
#define PMCYC_EVENT_USER_ONLY 8U /* the kernel's part is left out */

struct pmcyc_event {
	char name[40]; /* as it was given */
	double count; /* in the last region, less the cost of counting */
	double share; /* of the region, the part that it was counted in */
	unsigned int flags;
	unsigned int reserved_[5];
};

struct pmcyc_events {
	size_t count; /* after a failed open, the index of the event at fault */
	struct pmcyc_event event[PMCYC_MAX_EVENTS];
	int user_read; /* whether the kernel allows reads without a system call */

	/* Private. */
	int32_t thread_, begun_;
	uintptr_t *owner_; /* fork wipes it */
	size_t open_;
	struct pmcyc_event_set_ sets_[PMCYC_MAX_EVENTS];
	uint64_t reserved_[8];
};

static inline int pmcyc_events_ours_(const struct pmcyc_events *e)
{
#if PMCYC_HAVE_COUNTER
	return e->owner_ && *e->owner_ == (uintptr_t)pmcyc_thread_();
#else
	return e->thread_ == pmcyc_sys_(SYS_gettid, 0, 0, 0, 0, 0);
#endif
}

/* Regions of one set do not nest. */
PMCYC_OUTLINE_ void pmcyc_events_begin(struct pmcyc_events *e)
{
	e->begun_ = pmcyc_events_ours_(e);
	for (size_t i = 0; i < e->open_ && e->begun_; i++)
		pmcyc_event_read_(&e->sets_[i], &e->sets_[i].first, NULL);
	pmcyc_barrier_();
}

/* Fills in each event's count, share and flags. A region may be ended more than once. */
PMCYC_OUTLINE_ void pmcyc_events_end(struct pmcyc_events *e)
{
	const int ours = e->begun_ && pmcyc_events_ours_(e);

	pmcyc_barrier_();
	for (size_t i = 0; i < e->open_ && ours; i++)
		pmcyc_event_read_(&e->sets_[i], &e->sets_[i].last, &e->sets_[i].first);
	for (size_t i = 0; i < e->open_; i++) {
		struct pmcyc_event *event = &e->event[i];
		double count = 0;

		event->share = ours ? pmcyc_event_between_(&e->sets_[i], &count) : 0;
		event->flags &= ~(PMCYC_EVENT_SCALED | PMCYC_EVENT_NOT_COUNTED);
		if (event->share > 0) {
			count = count / event->share - e->sets_[i].overhead;
			event->count = count > 0 ? count : 0;
			event->flags |= event->share < 1 ? PMCYC_EVENT_SCALED : 0;
		} else {
			event->count = __builtin_nan("");
			event->flags |= PMCYC_EVENT_NOT_COUNTED;
		}
	}
}

/* Safe after a failed open, twice, and in a forked child. The last counts stay. */
static inline void pmcyc_events_close(struct pmcyc_events *e)
{
	for (; e->open_; e->open_--) {
		const struct pmcyc_event_set_ *set = &e->sets_[e->open_ - 1];

		for (int32_t i = 0; i < set->parts; i++) {
#if PMCYC_HAVE_COUNTER
			/* A child does not inherit the pages, and may have reused their place. */
			if (*e->owner_)
				pmcyc_unmap_(set->pages[i]);
#endif
			pmcyc_close_file_(set->fds[i]);
		}
	}
#if PMCYC_HAVE_COUNTER
	pmcyc_unmap_(e->owner_);
#endif
	e->owner_ = NULL;
}

/* Returns a descriptor or -errno. Without the right to count the kernel, it leaves that out. */
static inline int pmcyc_event_open_one_(struct pmcyc_perf_attr_ *attr, struct pmcyc_event *event)
{
	/* These happen in the kernel alone, and would count 0. */
	const int needs_kernel = attr->type == PMCYC_SOFTWARE_ && attr->config - 3 < 2;
	int fd = pmcyc_perf_event_(attr, -1);

	if (fd == -EACCES && !attr->flags && !needs_kernel) {
		attr->flags = PMCYC_PERF_USER_ONLY_;
		fd = pmcyc_perf_event_(attr, -1);
	}
	event->flags |= attr->flags == PMCYC_PERF_USER_ONLY_ ? PMCYC_EVENT_USER_ONLY : 0;
	return fd;
}

static inline int pmcyc_event_open_(struct pmcyc_events *e, const struct pmcyc_event_id_ *id,
				    const struct pmcyc_pmu_ *pmus, int count)
{
	struct pmcyc_event_set_ *set = &e->sets_[e->open_++];
	struct pmcyc_event *event = &e->event[e->count];
	const int on_pmu = count > 0 && id->type != PMCYC_SOFTWARE_;

	for (int i = 0; i < (on_pmu ? count : 1); i++) {
		struct pmcyc_perf_attr_ attr;
		const enum pmcyc_support_ support =
			pmcyc_describe_event_(id, on_pmu ? &pmus[i] : NULL, &attr);
		int fd;

		if (on_pmu && count > 1 && attr.type != pmus[i].type)
			attr.config |= (uint64_t)pmus[i].type << 32;
		attr.config1 = on_pmu && e->user_read ? PMCYC_PERF_USER_READ_ : 0;
		fd = support == PMCYC_LACKS_ ? -ENOENT : pmcyc_event_open_one_(&attr, event);
		if (pmcyc_no_such_event_(fd))
			continue;
		if (fd < 0)
			return fd;
		event->flags |= support == PMCYC_MAY_HAVE_ ? PMCYC_EVENT_UNVERIFIED : 0;
		set->fds[set->parts++] = fd;
#if PMCYC_HAVE_COUNTER
		if (attr.config1 &&
		    !(set->pages[set->parts - 1] = (const struct pmcyc_perf_page_ *)pmcyc_map_(fd)))
			return -ENOMEM;
#endif
	}
	return set->parts ? 0 : -ENOTSUP;
}

static inline int pmcyc_events_prepare_(struct pmcyc_events *e, struct pmcyc_pmu_ *pmus)
{
	memset(e, 0, sizeof(*e));
	e->thread_ = (int32_t)pmcyc_sys_(SYS_gettid, 0, 0, 0, 0, 0);
#if PMCYC_HAVE_COUNTER
	const int setting = pmcyc_open_file_(PMCYC_AT_FDCWD_, "/proc/sys/kernel/perf_user_access");
	const int count = pmcyc_find_pmus_(pmus);
	char value = 0;

	pmcyc_sys_(SYS_read, setting, (long)&value, 1, 0, 0);
	pmcyc_close_file_(setting);
	e->user_read = value == '1';
	e->owner_ = (uintptr_t *)pmcyc_map_(-1);
	if (!e->owner_ || pmcyc_wipe_on_fork_(e->owner_))
		return -ENOMEM;
	*e->owner_ = (uintptr_t)pmcyc_thread_();
	return count == -ENODEV ? 0 : count;
#else
	(void)pmus;
	return 0;
#endif
}

/* Sets each event's overhead to the least that it counts in such an empty region. */
PMCYC_INLINE_ void pmcyc_events_tare_(struct pmcyc_events *e, void (*region)(void *), void *data)
{
	double least[PMCYC_MAX_EVENTS];

	for (size_t i = 0; i < PMCYC_MAX_EVENTS; i++) {
		e->sets_[i].overhead = 0;
		least[i] = -1;
	}
	for (int round = 0; round < 9; round++) {
		pmcyc_events_begin(e);
		if (region)
			region(data);
		pmcyc_events_end(e);
		for (size_t i = 0; i < e->open_; i++) {
			if (e->event[i].share >= 1 &&
			    (least[i] < 0 || e->event[i].count < least[i]))
				least[i] = e->event[i].count;
		}
	}
	for (size_t i = 0; i < e->open_; i++)
		e->sets_[i].overhead = least[i] > 0 ? least[i] : 0;
	/* Until a real region has run, there is no count. */
	e->begun_ = 0;
	pmcyc_events_end(e);
}

static inline int pmcyc_events_add_(struct pmcyc_events *e, const char *name, size_t length,
				    const struct pmcyc_pmu_ *pmus, int count)
{
	const size_t room = sizeof(e->event[0].name) - 1;
	struct pmcyc_event_id_ id;
	uint64_t only;
	int err;

	if (e->count == PMCYC_MAX_EVENTS) {
		e->count--;
		return -E2BIG;
	}
	memcpy(e->event[e->count].name, name, length < room ? length : room);
	only = pmcyc_take_modifier_(name, &length);
	err = pmcyc_event_by_name_(name, length, &id);
	id.only = only;
	if (!err)
		err = pmcyc_event_open_(e, &id, pmus, count);
	e->count += !err;
	return err;
}

/*
 * Opens events for this thread. Commas or blanks part the names, each one perf's
 * generic name, a common event of the architecture or a code (r11, 0x11), in any
 * letter case; ":u" or ":k" after it counts user space or the kernel alone.
 *
 * Returns 0, or with e->event[e->count].name at fault:
 *   -ENOENT   no such name; pmcyc events gives the code of a core's own event
 *   -ENOTSUP  no core here has it
 *   -EACCES   kernel.perf_event_paranoid forbids it
 *   -ERANGE   the code is above 0xffff; -E2BIG too many; -EINVAL none; -EMFILE, -ENOMEM
 */
static inline int pmcyc_events_open(struct pmcyc_events *e, const char *names)
{
	const char *const marks = ", \t\r\n";
	struct pmcyc_pmu_ pmus[PMCYC_MAX_PMUS_];
	const int count = pmcyc_events_prepare_(e, pmus);
	int err = count < 0 ? count : 0;

	for (names += strspn(names, marks); *names && !err; names += strspn(names, marks)) {
		err = pmcyc_events_add_(e, names, strcspn(names, marks), pmus, count);
		names += strcspn(names, marks);
	}
	if (err || !e->count) {
		pmcyc_events_close(e);
		return err ? err : -EINVAL;
	}
	pmcyc_events_tare_(e, NULL, NULL);
	return 0;
}

#endif
