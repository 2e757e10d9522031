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

#include "pmu.h"
#include "impl/events_state.h"

#define PMCYC_MAX_EVENTS 32

#define PMCYC_EVENT_SCALED 1U /* it shared a counter, and is scaled up from "share" */
#define PMCYC_EVENT_NOT_COUNTED \
	2U /* no counter, another thread, or a lost descriptor: count is NaN */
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
	uintptr_t measured_by_; /* the copy of the code that the overheads are for */
	uint64_t lost_; /* events whose descriptors the program has closed */
	uint64_t reserved_[6];
};

/*
 * Opens events for this thread. Commas or blanks part the names, each one perf's
 * generic name, a common event of the architecture or a code (r11, 0x11), in any
 * letter case; ":u" or ":k" after it counts user space or the kernel alone.
 * PMU/NAME/ and PMU/event=CODE/ name one core type, and {a,b} is a group.
 *
 * Returns 0, or with e->event[e->count].name at fault:
 *   -ENOENT   no such name; pmcyc events gives the code of a core's own event
 *   -ENOTSUP  no core here has it
 *   -EACCES   kernel.perf_event_paranoid forbids it
 *   -EINVAL   no event, or bad syntax
 *   -ERANGE   the code is above 0xffff; -E2BIG too many; -EMFILE, -ENOMEM
 */
PMCYC_API_ int pmcyc_events_open(struct pmcyc_events *e, const char *names);

/* Begins a region. Regions of one set do not nest. Cannot fail. */
PMCYC_API_ void pmcyc_events_begin(struct pmcyc_events *e);

/* Fills in each event's count, share and flags. A region may be ended more than once. */
PMCYC_API_ void pmcyc_events_end(struct pmcyc_events *e);

/* Safe if zeroed, after a failed open, twice, and in a forked child. The last counts stay. */
PMCYC_API_ void pmcyc_events_close(struct pmcyc_events *e);

#if PMCYC_WITH_COLD_
#include "impl/descriptors.h"
#include "impl/perf.h"
#include "impl/guarded_read.h"
#include "impl/events_read.h"
#include "impl/events.h"
#endif

#endif
