/* SPDX-License-Identifier: MIT */
/* Opening and closing a clock. */
#ifndef PMCYC_IMPL_OPEN_H
#define PMCYC_IMPL_OPEN_H

#include <stdlib.h>
#include <string.h>

#include "follow.h"

/* Each try of a calibration is short enough to fit between two timer interrupts at HZ=1000. */
#define PMCYC_CALIBRATING_TRY_NS_ 250000

/* An exit from a guest to its host and back takes longer than this. */
#define PMCYC_SHORTEST_EXIT_NS_ 200

PMCYC_API_ void pmcyc_close(struct pmcyc_clock *c)
{
	if (!c->switches.owner)
		return;
	pmcyc_source_close_(c);
	pmcyc_unmap_empty_section_(c);
	if (c->switches.owner != &c->switches.spare_owner)
		pmcyc_unmap_(c->switches.owner);
	c->switches.owner = NULL;
}

/* Makes a clock that is not open, and is safe to close. */
static inline void pmcyc_reset_(struct pmcyc_clock *c, enum pmcyc_source source)
{
	memset(c, 0, sizeof(*c));
	c->source.kind = source;
	c->source.lowest_fd = PMCYC_LOWEST_FD_;
}

/*
 * Opens the source for the calling thread. Returns 0 or -errno. The clock must be closed even after
 * a failure.
 */
static inline int pmcyc_attach_(struct pmcyc_clock *c)
{
	uintptr_t *owner = pmcyc_map_owner_();

	/*
	 * Without the owner's page, a fork looks like a context switch. It is then recognised by
	 * the thread's new ID.
	 */
	c->switches.spare_owner = pmcyc_thread_();
	c->switches.owner = owner ? owner : &c->switches.spare_owner;
	c->reader.rseq_cs = &c->reader.spare_rseq_cs;
	c->switches.thread_id = (int32_t)pmcyc_sys_(SYS_gettid, 0, 0, 0, 0, 0);
	return pmcyc_source_open_(c);
}

/* This keeps the core busy throughout, because most cores stop counting cycles when idle. */
PMCYC_API_ int pmcyc_recalibrate(struct pmcyc_clock *c)
{
	/* A new clock's first guess is a cycle for each nanosecond. */
	struct pmcyc_rate_ rate = { c->speed.hz ? c->speed.rate.ratio : c->timer.ns_per_tick, 0 };

	pmcyc_catch_up_(c, 0);
	rate = pmcyc_measure_rate_(c, PMCYC_CALIBRATING_TRY_NS_ / c->timer.ns_per_tick, rate, 0);
	if (!pmcyc_is_a_rate_(rate.ratio * (double)c->timer.hz))
		return -EIO;
	c->speed.probed_at = pmcyc_source_ticks_(c);
	c->speed.probe_gap = pmcyc_shortest_probe_gap_(&c->timer);
	c->speed.confirmed = 1;
	pmcyc_set_rate_(c, rate, c->speed.probed_at);
	pmcyc_follow_overhead_(c, 1);
	pmcyc_begin_stretch_(c);
	return 0;
}

/*
 * Whether a read of the counter takes time in which no cycles are counted, as it does when the read
 * exits from a KVM guest.
 */
static inline int pmcyc_is_trapped_(struct pmcyc_clock *c)
{
	/*
	 * If the kernel is not counted, a system call also takes uncounted time, so skip the test.
	 */
	int trapped = pmcyc_reads_pmu_(&c->source) || c->source.counts & PMCYC_COUNTS_KERNEL;

	/* Many things can make a few tries slow, but one quick try rules an exit out. */
	for (int tries = 0; trapped && tries < 2 * PMCYC_MOST_TRIES_; tries++) {
		const struct pmcyc_timed_reading_ first = pmcyc_read_after_chain_(c, 1);
		const struct pmcyc_timed_reading_ last = pmcyc_read_after_chain_(c, 1);

		trapped = (double)(last.ticks - first.ticks) * c->timer.ns_per_tick >
			  (double)(last.cycles - first.cycles) * c->speed.ns_per_cycle +
				  PMCYC_SHORTEST_EXIT_NS_;
	}
	return trapped;
}

/* The steps of opening that follow pmcyc_attach_(). Returns 0 or -errno. */
static inline int pmcyc_calibrate_(struct pmcyc_clock *c)
{
	int err = pmcyc_source_verify_(c);

	if (err || (err = pmcyc_calibrate_timer_(c)) != 0)
		return err;
	pmcyc_map_empty_section_(c);
	if (c->switches.section && !pmcyc_kernel_clears_rseq_cs_(c))
		pmcyc_unmap_empty_section_(c);
	pmcyc_ask_kernel_(c);
	err = pmcyc_recalibrate(c);
	if (err || !pmcyc_is_trapped_(c))
		return err;
	/* In a guest, reads skip the test of PMUSERENR, so the overhead must be measured again. */
	c->source.trapped = 1;
	pmcyc_ask_kernel_(c);
	pmcyc_follow_overhead_(c, 1);
	return 0;
}

PMCYC_API_ int pmcyc_open_source(struct pmcyc_clock *c, enum pmcyc_source source)
{
	int err = -EINVAL;

	pmcyc_reset_(c, source);
	if (pmcyc_name_of(source) && !(err = pmcyc_attach_(c)))
		err = pmcyc_calibrate_(c);
	if (err)
		pmcyc_close(c);
	return err;
}

PMCYC_API_ int pmcyc_source_by_name(const char *text)
{
	const char *const blanks = " \t\r\n";

	text += strspn(text, blanks);
	for (int source = 0; source < PMCYC_SOURCES; source++) {
		const char *name = pmcyc_name_of((enum pmcyc_source)source), *rest = text;

		while (*name &&
		       (*name == '-' ? *rest == '-' || *rest == '_' : (*rest | 0x20) == *name)) {
			name++;
			rest++;
		}
		if (!*name && !rest[strspn(rest, blanks)])
			return source;
	}
	return -EINVAL;
}

PMCYC_API_ int pmcyc_open(struct pmcyc_clock *c, unsigned int flags)
{
	const char *name = getenv("PMCYC_SOURCE");
	int source = PMCYC_SOURCE_MODULE, worst = PMCYC_SOURCE_CLOCK, err = -EINVAL;

	pmcyc_reset_(c, PMCYC_SOURCE_CLOCK);
	if (flags & ~(PMCYC_NEED_MODULE | PMCYC_NEED_CYCLES))
		return -EINVAL;
	if (flags)
		worst = flags & PMCYC_NEED_MODULE ? PMCYC_SOURCE_MODULE : PMCYC_SOURCE_PERF_SYSCALL;
	if (name && *name) {
		source = pmcyc_source_by_name(name);
		if (source < 0 || source > worst)
			return -EINVAL;
		worst = source;
	}
	for (; err && source <= worst; source++)
		err = pmcyc_open_source(c, (enum pmcyc_source)source);
	return err;
}

#endif
