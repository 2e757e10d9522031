/* SPDX-License-Identifier: MIT */
/* The types and constants of events.h. */
#ifndef PMCYC_TYPES_EVENTS_H
#define PMCYC_TYPES_EVENTS_H

#include <stddef.h>

#include "../impl/events_state.h"

#define PMCYC_MAX_EVENTS 32

/*
 * The event was multiplexed: it had a counter for only the fraction "share" of the region, and its
 * count was scaled up to the whole region.
 */
#define PMCYC_EVENT_SCALED 1U
/*
 * The count is NaN, because the event got no counter, another thread used the set, or the program
 * closed the event's file descriptor.
 */
#define PMCYC_EVENT_NOT_COUNTED 2U
/* The core may not support this event code. It would then count 0 and report no error. */
#define PMCYC_EVENT_UNVERIFIED 4U
#define PMCYC_EVENT_USER_ONLY 8U /* only user space was counted */
/*
 * A system call that read the events was unusually slow, or the cost of such calls has changed
 * since it was measured. The difference is in the count.
 */
#define PMCYC_EVENT_SLOW_READ 16U

struct pmcyc_event {
	char name[40]; /* as written in the list of events */
	double count; /* the count in the last region, minus the cost of counting */
	double share; /* the fraction of the region during which the event was counted */
	unsigned int flags;
	unsigned int reserved_[5];
};

struct pmcyc_events {
	/* The number of events. After a failed open, it is the index of the event that failed. */
	size_t count;
	struct pmcyc_event event[PMCYC_MAX_EVENTS];
	int user_read; /* whether the kernel allows reads without a system call */

	/* Private. */
	int32_t thread_, begun_;
	uintptr_t *owner_; /* points to a page that a forked child finds zeroed */
	size_t open_;
	struct pmcyc_event_set_ sets_[PMCYC_MAX_EVENTS];
	/* Identifies the copy of the reading code for which the overheads were measured. */
	uintptr_t measured_by_;
	uint64_t lost_; /* how many events had their descriptors closed by the program */
	uint64_t next_measurement_; /* the overheads are not measured again before this tick */
	/* If not null, a call of this function is a part of every region's overhead. */
	void (*in_every_region_)(void *data);
	void *data_;
	uint64_t reserved_[3];
};

#endif
