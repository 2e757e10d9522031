/* SPDX-License-Identifier: MIT */
/*
 * One thread's events, for the recorder. As with a tap, there is no floating-point arithmetic.
 *
 * The events of each PMU are one pinned group, so either all of them count all the time, or a read
 * fails. Nothing is scaled. Every event has its page mapped, which keeps it alive, so only the
 * leader of a group that is read by a system call needs a descriptor.
 */
#ifndef PMCYC_IMPL_TAP_EVENTS_H
#define PMCYC_IMPL_TAP_EVENTS_H

#include "../types/pmu.h"
#include "source.h"

#define PMCYC_TAP_EVENTS_ 16

/* There is a group for each PMU, and one for the kernel's software events. */
#define PMCYC_TAP_GROUPS_ (PMCYC_MAX_PMUS + 1)

/* The words of struct rusage that count events. They need neither perf nor a descriptor. */
enum {
	PMCYC_TAP_MINOR_FAULTS_ = 1 << 8,
	PMCYC_TAP_MAJOR_FAULTS_ = 1 << 9,
	PMCYC_TAP_SWITCHES_ = 1 << 16 | 1 << 17
};

struct pmcyc_tap_group_plan_ {
	uint32_t count, by_call;
	struct pmcyc_tap_member_ {
		uint16_t event; /* its index in the user's list */
		uint16_t only; /* PMCYC_ONLY_*, or 0 */
		uint32_t type;
		uint64_t config;
	} members[PMCYC_TAP_EVENTS_];
};

struct pmcyc_tap_events_plan_ {
	uint32_t count, group_count;
	uint32_t from_usage[PMCYC_TAP_EVENTS_]; /* for each event, the words to add up; or 0 */
	struct pmcyc_tap_group_plan_ groups[PMCYC_TAP_GROUPS_];
};

/* Zero it first. */
struct pmcyc_tap_events_ {
	struct pmcyc_fd_ leaders[PMCYC_TAP_GROUPS_];
	const struct pmcyc_perf_page_ *pages[PMCYC_TAP_GROUPS_][PMCYC_TAP_EVENTS_];

	/* What the kernel writes is kept here, because the thread's stack may be small. */
	uint64_t words[1 + 2 * PMCYC_TAP_EVENTS_];
	long usage[2 * PMCYC_RUSAGE_WORDS_];
};

/* "forked" says that this is a child's copy of its parent's events, whose mappings are gone. */
static inline void pmcyc_tap_close_events_(struct pmcyc_tap_events_ *events, int forked)
{
	for (uint32_t g = 0; g < PMCYC_TAP_GROUPS_; g++) {
		pmcyc_close_fd_(&events->leaders[g], PMCYC_PERF_IOC_ID_);
		for (uint32_t i = 0; i < PMCYC_TAP_EVENTS_; i++) {
			if (!forked)
				pmcyc_unmap_(events->pages[g][i]);
			events->pages[g][i] = NULL;
		}
	}
}

static inline int pmcyc_tap_open_group_(struct pmcyc_tap_events_ *events, uint32_t g,
					const struct pmcyc_tap_group_plan_ *group, int lowest_fd)
{
	int leader = -1, err = 0;

	for (uint32_t i = 0; i < group->count && i < PMCYC_TAP_EVENTS_ && !err; i++) {
		const struct pmcyc_tap_member_ *member = &group->members[i];
		struct pmcyc_perf_attr_ attr = {
			member->type, 0, member->config, 0, 0, 0, 0, 0, 0
		};
		int fd;

		attr.read_format = PMCYC_PERF_WHOLE_GROUP_;
		attr.flags = (i ? 0 : PMCYC_PERF_PINNED_) |
			     (member->only == PMCYC_ONLY_USER ? PMCYC_PERF_USER_ONLY_ : 0) |
			     (member->only == PMCYC_ONLY_KERNEL ? PMCYC_PERF_KERNEL_ONLY_ : 0);
		attr.config1 = group->by_call ? 0 : PMCYC_PERF_USER_READ_;
		fd = pmcyc_perf_event_(&attr, leader);
		if (fd >= 0)
			events->pages[g][i] = (const struct pmcyc_perf_page_ *)pmcyc_map_(fd, 0);
		err = fd < 0 ? fd : events->pages[g][i] ? 0 : -ENOMEM;
		if (i && fd >= 0)
			pmcyc_close_file_(fd);
		leader = i ? leader : fd;
	}
	if (!err && group->by_call)
		return pmcyc_keep_fd_(&events->leaders[g], leader, lowest_fd, PMCYC_PERF_IOC_ID_);
	if (leader >= 0)
		pmcyc_close_file_(leader);
	return err;
}

/* Opens the calling thread's events. Returns 0, or -errno and leaves none open. */
static inline int pmcyc_tap_open_all_events_(struct pmcyc_tap_events_ *events,
					     const struct pmcyc_tap_events_plan_ *plan,
					     int lowest_fd)
{
	int err = 0;

	for (uint32_t g = 0; g < plan->group_count && g < PMCYC_TAP_GROUPS_ && !err; g++)
		err = pmcyc_tap_open_group_(events, g, &plan->groups[g], lowest_fd);
	if (err)
		pmcyc_tap_close_events_(events, 0);
	return err;
}

/* Adds an event's count from its page. Returns 1 if it is on a counter, 0 if not, or -1 on failure. */
static inline int pmcyc_tap_add_from_page_(const struct pmcyc_perf_page_ *page, uint64_t *sum)
{
	const uintptr_t self = pmcyc_thread_();

	for (int tries = 0; page && tries < PMCYC_READ_TRIES_; tries++) {
		struct pmcyc_reader_ reader = { &self, NULL, NULL, 0, 0, 0, 0, 0, 0 };
		const uint32_t lock = page->lock;
		const int is_running = pmcyc_watch_running_event_(&page, 1, 1, &reader) >= 0;
		/* The routine returns 0 for a failure, and an event's count can be 0: so it adds 1. */
		struct pmcyc_reading_ now = { page->offset + 1, 0 };

		reader.base = now.cycles;
		reader.rseq_cs = pmcyc_rseq_cs_(&reader.spare_rseq_cs);
		if (is_running)
			PMCYC_TRY_READ_(PMCYC_READ_COUNT_, &reader, now);
		if (now.cycles != PMCYC_READ_FAILED_ && page->lock == lock) {
			*sum += now.cycles - 1;
			return is_running;
		}
	}
	return -1;
}

/* Returns as the function above. A pinned group that found no counters reads as an empty file. */
static inline int pmcyc_tap_add_group_(struct pmcyc_tap_events_ *events, uint32_t g,
				       const struct pmcyc_tap_group_plan_ *group, uint64_t *counts)
{
	const struct pmcyc_fd_ *leader = &events->leaders[g];
	int state = 0;

	/* The words are the number of events, and then each one's count and ID. */
	if (group->by_call && (!pmcyc_fd_is_marked_(leader) ||
			       pmcyc_sys_(SYS_read, leader->number, (long)events->words,
					  sizeof(events->words), 0, 0) <= 0 ||
			       (events->words[2] & PMCYC_FD_ID_MASK_) != leader->id))
		return -1;
	for (uint32_t i = 0; i < group->count && i < PMCYC_TAP_EVENTS_ && state >= 0; i++) {
		uint64_t *count = &counts[group->members[i].event % PMCYC_TAP_EVENTS_];

		if (group->by_call)
			*count += events->words[1 + 2 * i];
		else
			state = pmcyc_tap_add_from_page_(events->pages[g][i], count);
	}
	return state;
}

static inline int pmcyc_tap_add_usage_(struct pmcyc_tap_events_ *events,
				       const struct pmcyc_tap_events_plan_ *plan, uint64_t *counts)
{
	int is_read = 0;

	for (uint32_t i = 0; i < plan->count && i < PMCYC_TAP_EVENTS_; i++) {
		if (plan->from_usage[i] && !is_read++ &&
		    pmcyc_sys_(SYS_getrusage, PMCYC_RUSAGE_THREAD_, (long)events->usage, 0, 0, 0))
			return 0;
		for (uint32_t words = plan->from_usage[i]; words; words &= words - 1)
			counts[i] += (uint64_t)events->usage[__builtin_ctz(words)];
	}
	return 1;
}

/*
 * Reads every event, and returns whether that worked. The PMUs' groups come first in the plan.
 * They are read on the side that is nearest to the program's work, so that they do not count the
 * system calls that read the other events. "ends_work" says which side that is.
 */
static inline int pmcyc_tap_read_events_(struct pmcyc_tap_events_ *events,
					 const struct pmcyc_tap_events_plan_ *plan, int ends_work,
					 uint64_t counts[PMCYC_TAP_EVENTS_])
{
	const uint32_t groups = plan->group_count % (PMCYC_TAP_GROUPS_ + 1);
	int is_running = !groups || plan->groups[0].by_call;

	for (uint32_t i = 0; i < plan->count && i < PMCYC_TAP_EVENTS_; i++)
		counts[i] = 0;
	if (!ends_work && !pmcyc_tap_add_usage_(events, plan, counts))
		return 0;
	for (uint32_t turn = 0; turn < groups; turn++) {
		const uint32_t g = ends_work ? turn : groups - 1 - turn;
		const int state = pmcyc_tap_add_group_(events, g, &plan->groups[g], counts);

		if (state < 0)
			return 0;
		is_running |= state;
	}
	return is_running && (!ends_work || pmcyc_tap_add_usage_(events, plan, counts));
}

#endif
