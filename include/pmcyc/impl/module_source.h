/* SPDX-License-Identifier: MIT */
/* The source "module": the CPU's cycles, and the thread's page of switches and interrupts. */
#ifndef PMCYC_IMPL_MODULE_SOURCE_H
#define PMCYC_IMPL_MODULE_SOURCE_H

#include "clock_state.h"

static inline int pmcyc_module_ioctl_(const struct pmcyc_source_ *source, uint32_t request)
{
	return (int)pmcyc_sys_(SYS_ioctl, source->device.number, (long)request, 0, 0, 0);
}

/* Asks the module to add up the thread's delays in its page, unless it does so already. */
static inline void pmcyc_module_track_delays_(const struct pmcyc_source_ *source)
{
	if (source->thread_page && !source->thread_page->delay_count &&
	    pmcyc_fd_is_marked_(&source->device))
		pmcyc_module_ioctl_(source, PMCYC_IOC_TRACK_DELAYS);
}

/* A forked child did not inherit the thread's page, and may have reused its address. */
static inline void pmcyc_module_close_(struct pmcyc_source_ *source, int forked)
{
	pmcyc_close_fd_(&source->device, PMCYC_IOC_GET_ID);
	if (!forked || !source->thread_page)
		pmcyc_unmap_(source->device_mapping);
	source->device_mapping = NULL;
	source->thread_page = NULL;
}

/*
 * Opens the device, and maps it unless it is mapped already. The mapping keeps the module loaded
 * even if the program closes the descriptor. The page that is mapped is the thread's page if the
 * module offers one and the clock can detect a fork; a forked child does not inherit that page.
 * Returns 0 or -errno.
 */
static inline int pmcyc_module_open_(struct pmcyc_source_ *source, int detects_fork)
{
	const int fd = pmcyc_open_file_(PMCYC_AT_FDCWD_, PMCYC_DEVICE);
	const int err = pmcyc_keep_fd_(&source->device, fd, source->lowest_fd, PMCYC_IOC_GET_ID);
	int paged;

	/* The device's node can outlive the module. */
	if (err || source->device_mapping)
		return err == -ENODEV || err == -ENXIO ? -ENOENT : err;
	paged = detects_fork && !pmcyc_module_ioctl_(source, PMCYC_IOC_CHECK_THREAD_PAGE);
	source->device_mapping =
		pmcyc_map_(source->device.number, paged ? PMCYC_THREAD_PAGE_OFFSET : 0);
	if (paged)
		source->thread_page = (const struct pmcyc_thread_page *)source->device_mapping;
	return 0;
}

/*
 * Sets the reader, and then asks whether this CPU's counter can be read. In this order, a context
 * switch between the two steps makes the next read fail. Returns 0 or -errno, which is -EBADF if
 * the program has closed the device's descriptor.
 */
static inline int pmcyc_module_check_(struct pmcyc_source_ *source, struct pmcyc_reader_ *reader)
{
	int err = -EBADF;

	source->paged = source->thread_page != NULL;
	reader->method = source->paged ? PMCYC_READ_CYCLE_COUNTER_ : PMCYC_READ_IF_ALLOWED_;
	if (source->paged) {
		reader->word = (const volatile uint64_t *)source->device_mapping;
		reader->expected = *reader->word;
	}
	if (pmcyc_fd_is_marked_(&source->device))
		err = pmcyc_module_ioctl_(source, PMCYC_IOC_CHECK_CPU);
	return err == -ENOTTY ? -EBADF : err;
}

#endif
