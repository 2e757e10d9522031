/* SPDX-License-Identifier: MIT */
/* The types and constants of events.h. */
#ifndef PMCYC_TYPES_EVENTS_H
#define PMCYC_TYPES_EVENTS_H

#include <stddef.h>

#include "../impl/events_state.h"

#define PMCYC_MAX_EVENTS 32

#define PMCYC_EVENT_SCALED 1U /* it shared a counter, and is scaled up from "share" */
#define PMCYC_EVENT_NOT_COUNTED \
	2U /* no counter, another thread, or a lost descriptor: count is NaN */
#define PMCYC_EVENT_UNVERIFIED 4U /* a core without this code would count 0, and not say so */
#define PMCYC_EVENT_USER_ONLY 8U /* the kernel's part is left out */
#define PMCYC_EVENT_SLOW_READ 16U /* a system call that read the events was slow, and is counted */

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

#endif
