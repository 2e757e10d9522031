/* SPDX-License-Identifier: MIT */
/*
 * The sources "perf" and "perf-syscall": this thread's cycles. An event counts on one core
 * type only, so there is one for each PMU, and the count is their sum.
 *
 * The events are 32 bits wide, so that they fit any counter. Before PMUv3p5, a 64-bit event needs
 * PMCCNTR, which the module or the NMI watchdog may be using.
 */
#ifndef PMCYC_IMPL_PERF_SOURCE_H
#define PMCYC_IMPL_PERF_SOURCE_H

#include "clock_state.h"
#include "perf.h"
#include "pmu_list.h"

/* A forked child did not inherit the pages, and may have reused their addresses. */
PMCYC_RARE_ void pmcyc_perf_close_(struct pmcyc_source_ *source, int forked)
{
	for (uint32_t i = 0; i < source->perf_events; i++) {
		if (!forked)
			pmcyc_unmap_(source->perf_pages[i]);
		pmcyc_close_fd_(&source->perf_fds[i], PMCYC_PERF_IOC_ID_);
		source->perf_pages[i] = NULL;
	}
	source->perf_events = 0;
}

/* The code of the event "cycles" on a PMU. */
static inline uint64_t pmcyc_cycles_code_(const char *pmu)
{
	return pmcyc_is_apples_(pmu) ? (uint64_t)pmcyc_pmu_number_(pmu, "events", "cycles") :
				       PMCYC_CODE_CYCLES;
}

/* Opens the calling thread's event on one more PMU. Returns 0 or -errno. */
static inline int pmcyc_perf_add_(struct pmcyc_source_ *source, uint32_t type, uint64_t code)
{
	struct pmcyc_perf_attr_ attr = { type, 0, code, 0, 0, 0, PMCYC_PERF_PINNED_, 0, 0 };
	const uint32_t i = source->perf_events;
	int err;

	attr.flags |= source->counts & PMCYC_COUNTS_KERNEL ? 0 : PMCYC_PERF_USER_ONLY_;
	attr.config1 = source->by_call ? 0 : PMCYC_PERF_USER_READ_;
	err = pmcyc_keep_fd_(&source->perf_fds[i], pmcyc_perf_event_(&attr, -1), source->lowest_fd,
			     PMCYC_PERF_IOC_ID_);
	source->perf_events += !err;
	if (err || source->by_call)
		return err;
	source->perf_pages[i] =
		(const struct pmcyc_perf_page_ *)pmcyc_map_(source->perf_fds[i].number, 0);
	return source->perf_pages[i] ? 0 : -ENOMEM;
}

/* Opens an event of the calling thread on each PMU. Returns 0, or -errno and leaves none open. */
PMCYC_RARE_ int pmcyc_perf_open_(struct pmcyc_source_ *source)
{
	struct pmcyc_pmu pmus[PMCYC_MAX_PMUS];
	const int count = pmcyc_list_pmus_(pmus), apple = pmcyc_is_apples_(pmus[0].name);
	int err = count < 0 ? count : apple && !source->by_call ? -EPERM : 0;

	pmcyc_perf_close_(source, 0);
	for (int i = 0; i < count && !err; i++)
		err = pmcyc_perf_add_(source, pmus[i].type, pmcyc_cycles_code_(pmus[i].name));
	if (err)
		pmcyc_perf_close_(source, 0);
	return err;
}

/*
 * Sets the reader to the event that runs on this CPU. Returns 0 if no event can be read directly. A
 * change of kernel.perf_user_access can close access without a context switch, so each read tests
 * PMUSERENR first. In a virtual machine the test is left out, because it would cost one more exit
 * to the host.
 */
PMCYC_OUTLINE_ int pmcyc_perf_watch_(const struct pmcyc_source_ *source,
				     struct pmcyc_reader_ *reader)
{
	const int32_t running = pmcyc_watch_running_event_(source->perf_pages, source->perf_events,
							   !source->trapped, reader);

	reader->base = 0;
	for (uint32_t i = 0; running >= 0 && i < source->perf_events; i++)
		reader->base += source->perf_pages[i]->offset;
	return running >= 0;
}

/* Sets the reader. Returns 0, -EBUSY if no event runs, or -EBADF if the events are gone. */
static inline int pmcyc_perf_check_(struct pmcyc_source_ *source, struct pmcyc_reader_ *reader)
{
	const int in_doubt = source->read_failed || !source->has_counter;

	/*
	 * Once a pinned event has failed to get a counter, perf does not schedule it again until
	 * the event is re-enabled.
	 */
	for (uint32_t i = 0; in_doubt && i < source->perf_events; i++) {
		if (!pmcyc_fd_is_ours_(&source->perf_fds[i], PMCYC_PERF_IOC_ID_))
			return -EBADF;
		pmcyc_sys_(SYS_ioctl, source->perf_fds[i].number, PMCYC_PERF_IOC_ENABLE_, 0, 0, 0);
	}
	source->paged = !source->by_call && pmcyc_perf_watch_(source, reader);
	return !source->perf_events ? -EBADF : source->paged || source->by_call ? 0 : -EBUSY;
}

/* The count by read(), or PMCYC_NO_CYCLES_. */
PMCYC_OUTLINE_ uint64_t pmcyc_perf_read_by_call_(const struct pmcyc_source_ *source)
{
	uint64_t sum = 0;

	for (uint32_t i = 0; i < source->perf_events; i++) {
		uint64_t words[2] = { 0, 0 };

		if (pmcyc_read_event_fd_(&source->perf_fds[i], words, 2))
			return PMCYC_NO_CYCLES_;
		sum += words[0];
	}
	return sum ? sum : PMCYC_NO_CYCLES_;
}

#endif
