/* SPDX-License-Identifier: MIT */
/* perf's interface, without kernel headers. */
#ifndef PMCYC_IMPL_PERF_H
#define PMCYC_IMPL_PERF_H

#include "descriptors.h"
#include "reader.h"
#include "system.h"

/* The first version of struct perf_event_attr, which every kernel takes. */
struct pmcyc_perf_attr_ {
	uint32_t type, size;
	uint64_t config, period, sample_type, read_format, flags, wakeup, config1;
};

/* The start of struct perf_event_mmap_page. */
struct pmcyc_perf_page_ {
	uint32_t version, compat_version;
	volatile uint32_t lock; /* changes whenever the other fields do */
	volatile uint32_t index; /* the counter's number plus 1; 0 if it cannot be read */
	volatile uint64_t offset, enabled, running, capabilities;
	volatile uint16_t width, time_shift;
	volatile uint32_t time_mult;
	volatile uint64_t time_offset, time_zero, size, time_cycles, time_mask;
};

enum {
	PMCYC_PERF_PINNED_ = 1 << 2,
	PMCYC_PERF_USER_ONLY_ = 1 << 5 | 1 << 6, /* exclude_kernel, exclude_hv */
	PMCYC_PERF_KERNEL_ONLY_ = 1 << 4 | 1 << 6, /* exclude_user, exclude_hv */
	PMCYC_PERF_NO_GUESTS_ = 1 << 20, /* exclude_guest */
	PMCYC_PERF_WITH_TIMES_ = 3, /* in read_format: enabled and running */
	PMCYC_PERF_WITH_ID_ = 4,
	PMCYC_PERF_WHOLE_GROUP_ = 8,
	PMCYC_PERF_HAS_TIME_ = 1 << 3 | 1 << 5, /* cap_user_time, cap_user_time_short */
	PMCYC_PERF_USER_READ_ = 1 << 1, /* in config1 */
	PMCYC_PERF_FD_CLOEXEC_ = 1 << 3,
	PMCYC_PERF_IOC_ENABLE_ = 0x2400
};

#define PMCYC_PERF_IOC_ID_ (0x80002407U | (uint32_t)sizeof(void *) << 16)

/*
 * Opens an event for this thread. The data from read() will end with the event's ID. Returns the
 * descriptor, or -errno.
 */
static inline int pmcyc_perf_event_(const struct pmcyc_perf_attr_ *attr, int leader)
{
	struct pmcyc_perf_attr_ own = *attr;
	int fd = -EOPNOTSUPP;

	own.size = sizeof(own);
	own.read_format |= PMCYC_PERF_WITH_ID_;
	/*
	 * Apple's PMU driver, in Linux 6.12 for one, refuses an event that would count KVM guests.
	 * The second try therefore excludes guests.
	 */
	for (int tries = 0; tries < 2 && fd == -EOPNOTSUPP; tries++) {
		fd = (int)pmcyc_sys_(SYS_perf_event_open, (long)&own, 0, -1, leader,
				     PMCYC_PERF_FD_CLOEXEC_);
		own.flags |= PMCYC_PERF_NO_GUESTS_;
	}
	return fd;
}

/*
 * Reads a perf event whose read_format gives "count" words, the last of which is its ID. Returns 0,
 * -EBADF if the descriptor no longer refers to this event, or -EIO.
 */
static inline int pmcyc_read_event_fd_(const struct pmcyc_fd_ *fd, uint64_t *words, size_t count)
{
	if (!pmcyc_fd_is_marked_(fd))
		return -EBADF;
	/* A pinned event that found no counter reads as an empty file. */
	if (pmcyc_sys_(SYS_read, fd->number, (long)words, (long)(count * sizeof(*words)), 0, 0) <=
	    0)
		return pmcyc_fd_is_ours_(fd, PMCYC_PERF_IOC_ID_) ? -EIO : -EBADF;
	return !fd->id || (words[count - 1] & PMCYC_FD_ID_MASK_) == fd->id ? 0 : -EBADF;
}

/*
 * An event has one page for each PMU. This finds the page whose event is currently on a counter,
 * and sets the reader to read that counter until the page changes. Returns the page's index, or -1.
 *
 * The caller reads the rest of the pages afterwards. The kernel changes them only when it
 * schedules the thread's events, which changes the watched page too.
 */
static inline int32_t pmcyc_watch_running_event_(const struct pmcyc_perf_page_ *const *pages,
						 uint32_t count, int check_access,
						 struct pmcyc_reader_ *reader)
{
	for (uint32_t i = 0; i < count && pages[i]; i++) {
		/* The lock and the index together are the word. */
		const volatile uint64_t *word =
			(const volatile uint64_t *)(const volatile void *)&pages[i]->lock;
		const uint64_t expected = *word, number = pages[i]->index - 1U;

		if (number < 32) {
			reader->word = word;
			reader->expected = expected;
			reader->method = (number + 1) * PMCYC_ENTRY_SIZE_ +
					 (check_access ? PMCYC_CHECK_EVENT_ACCESS_ : 0);
			return (int32_t)i;
		}
	}
	return -1;
}

#endif
