/* SPDX-License-Identifier: MIT */
/*
 * This thread's cycles through perf. An event counts on one core type
 * only, so there is one for each PMU, and the count is their sum.
 *
 * The events are 32 bits wide. Those fit any counter, whereas before PMUv3p5 a
 * 64-bit one needs PMCCNTR, which the module or the NMI watchdog may hold.
 */
#ifndef PMCYC_IMPL_PERF_SOURCE_H
#define PMCYC_IMPL_PERF_SOURCE_H

#if PMCYC_HAVE_COUNTER

/* Copies what the pages say into the clock. Returns whether one event runs and is readable. */
static inline int pmcyc_perf_sync_(struct pmcyc_clock *c)
{
	int32_t running;

	if (!pmcyc_owned_(c))
		return 0;
	running = pmcyc_find_running_page_(c->perf_pages, c->perf_events, &c->perf_lock,
					   &c->perf_index);
	c->perf_page = running >= 0 ? c->perf_pages[running] : NULL;
	c->perf_base = 0;
	for (uint32_t i = 0; i < c->perf_events; i++)
		c->perf_base += c->perf_pages[i]->offset;
	return running >= 0;
}

/* Reads the count if perf's page is as pmcyc_perf_sync_() saw it. Returns whether it was. */
PMCYC_OUTLINE_ int pmcyc_perf_try_(const struct pmcyc_clock *c, uint64_t *cycles)
{
	return pmcyc_owned_(c) && c->perf_page &&
	       pmcyc_read_page_(c->perf_page, (uint32_t)c->perf_lock, c->perf_index, c->perf_base,
				cycles);
}

PMCYC_OUTLINE_ uint64_t pmcyc_perf_reread_(struct pmcyc_clock *c)
{
	uint64_t cycles = 0;

	/* A move between core types can hide every event from one pass. */
	for (int tries = 0; tries < 8; tries++) {
		if (pmcyc_perf_sync_(c) && pmcyc_perf_try_(c, &cycles))
			return cycles;
	}
	return PMCYC_NO_CYCLES_;
}

PMCYC_INLINE_ uint64_t pmcyc_perf_read_(struct pmcyc_clock *c)
{
	uint64_t cycles = 0;

	return pmcyc_perf_try_(c, &cycles) ? cycles : pmcyc_perf_reread_(c);
}

static inline uint64_t pmcyc_perf_read_syscall_(struct pmcyc_clock *c)
{
	uint64_t sum = 0;

	if (!pmcyc_owned_(c) || !c->perf_events)
		return PMCYC_NO_CYCLES_;
	for (uint32_t i = 0; i < c->perf_events; i++) {
		uint64_t words[2] = { 0, 0 };
		const int err = pmcyc_read_event_fd_(&c->perf_fds[i], words, 2);

		if (err == -EBADF)
			c->has_counter = 0;
		if (err)
			return PMCYC_NO_CYCLES_;
		sum += words[0];
	}
	return sum;
}

/* perf does not try a pinned event again until it is asked to. */
static inline void pmcyc_perf_enable_again_(struct pmcyc_clock *c)
{
	for (uint32_t i = 0; i < c->perf_events; i++) {
		if (pmcyc_fd_is_ours_(&c->perf_fds[i], PMCYC_PERF_IOC_ID_))
			pmcyc_sys_(SYS_ioctl, c->perf_fds[i].number, PMCYC_PERF_IOC_ENABLE_, 0, 0,
				   0);
		else
			c->has_counter = 0;
	}
}

static inline void pmcyc_perf_close_(struct pmcyc_clock *c)
{
	pmcyc_stop_inline_reads_(c->page);
	for (uint32_t i = 0; i < c->perf_events; i++) {
		/* A child does not inherit the pages, and may have reused their place. */
		if (!pmcyc_forked_(c))
			pmcyc_unmap_(c->perf_pages[i]);
		pmcyc_close_fd_(&c->perf_fds[i], PMCYC_PERF_IOC_ID_);
		c->perf_pages[i] = NULL;
	}
	c->perf_events = 0;
	c->perf_page = NULL;
	c->perf_lock_word = NULL;
}

/* Opens the events for c->source and c->counts. Returns 0 or -errno. */
static inline int pmcyc_perf_open_(struct pmcyc_clock *c)
{
	const int user_read = c->source == PMCYC_SOURCE_PERF;
	struct pmcyc_pmu found[PMCYC_MAX_PMUS];
	const int pmus = pmcyc_list_pmus_(found);
	int err = pmus < 0 ? pmus : user_read && pmcyc_is_apples_(found[0].name) ? -EPERM : 0;

	for (int i = 0; i < pmus && !err; i++) {
		struct pmcyc_perf_attr_ attr = {
			found[i].type, 0, PMCYC_CODE_CYCLES, 0, 0, 0, 0, 0, 0
		};

		if (pmcyc_is_apples_(found[i].name))
			attr.config =
				(uint64_t)pmcyc_pmu_number_(found[i].name, "events", "cycles");
		attr.flags = PMCYC_PERF_PINNED_;
		attr.flags |= c->counts & PMCYC_COUNTS_KERNEL ? 0 : PMCYC_PERF_USER_ONLY_;
		attr.config1 = user_read ? PMCYC_PERF_USER_READ_ : 0;
		err = pmcyc_keep_fd_(&c->perf_fds[i], pmcyc_perf_event_(&attr, -1), c->lowest_fd,
				     PMCYC_PERF_IOC_ID_);
		if (err)
			break;
		c->perf_events++;
		if (user_read)
			c->perf_pages[i] =
				(const struct pmcyc_perf_page_ *)pmcyc_map_(c->perf_fds[i].number);
		if (user_read && !c->perf_pages[i])
			err = -ENOMEM;
	}
	if (err)
		pmcyc_perf_close_(c);
	return err;
}

#endif

#endif
