/* SPDX-License-Identifier: MIT */
/*
 * The five sources behind one interface. Apart from tap.h, this is the only file that asks which
 * source is in use. All other code goes by what struct pmcyc_source_ says that the source can do.
 */
#ifndef PMCYC_IMPL_SOURCE_H
#define PMCYC_IMPL_SOURCE_H

#include "../raw.h"
#include "module_source.h"
#include "perf_source.h"
#include "thread.h"

/* A lost source is reopened at most this many times a second, in case reopening keeps failing. */
#define PMCYC_REOPENS_PER_SECOND_ 10

/* A context switch makes one try of a read fail, and a move between core types can spoil two. */
#define PMCYC_READ_TRIES_ 4

/* Whether the clock's ticks are the generic timer's, and not the kernel's nanoseconds. */
PMCYC_INLINE_ int pmcyc_uses_generic_timer_(const struct pmcyc_clock *c)
{
	return PMCYC_HAVE_COUNTER && c->source.kind != PMCYC_SOURCE_CLOCK;
}

PMCYC_INLINE_ uint64_t pmcyc_source_ticks_(const struct pmcyc_clock *c)
{
	return pmcyc_uses_generic_timer_(c) ? pmcyc_ticks() : pmcyc_kernel_now_();
}

/* Whether the calling thread is the clock's owner. In a forked child, the owner is 0. */
PMCYC_INLINE_ int pmcyc_owned_(const struct pmcyc_clock *c)
{
	return *c->switches.owner == pmcyc_thread_();
}

static inline uint8_t pmcyc_is_read_by_call_(enum pmcyc_source kind)
{
	return kind == PMCYC_SOURCE_PERF_SYSCALL || kind == PMCYC_SOURCE_CLOCK;
}

/* Whether the source's routine reads a counter, and so needs rseq_cs for its critical section. */
static inline int pmcyc_reads_pmu_(const struct pmcyc_source_ *source)
{
	return source->counts && !source->by_call;
}

static inline void pmcyc_source_close_(struct pmcyc_clock *c)
{
	c->reader.method = PMCYC_READ_TIMER_ONLY_;
	pmcyc_watch_nothing_(&c->reader);
	pmcyc_module_close_(&c->source, !*c->switches.owner);
	pmcyc_perf_close_(&c->source, !*c->switches.owner);
}

/* Opens the device or the events, if any, for the calling thread. Returns 0 or -errno. */
PMCYC_RARE_ int pmcyc_open_counter_(struct pmcyc_clock *c)
{
	const int detects_fork = c->switches.owner != &c->switches.spare_owner;

	if (!PMCYC_HAVE_COUNTER || !c->source.counts)
		return 0;
	if (c->source.counts & PMCYC_COUNTS_CPU)
		return pmcyc_module_open_(&c->source, detects_fork);
	/* Without fork detection, a forked child would go on reading its parent's count. */
	return detects_fork ? pmcyc_perf_open_(&c->source) : -ENOMEM;
}

/* Sets the source's properties, and opens it. Returns 0 or -errno. */
static inline int pmcyc_source_open_(struct pmcyc_clock *c)
{
	struct pmcyc_source_ *source = &c->source;
	const enum pmcyc_source kind = source->kind;
	int err;

	source->by_call = pmcyc_is_read_by_call_(kind);
	/*
	 * A source that is read by a call gets the owner 0. No thread has that thread pointer, so
	 * every routine fails at once.
	 */
	c->reader.owner = source->by_call ? &c->switches.nobody : c->switches.owner;
	source->has_counter = kind < PMCYC_SOURCE_TIMER;
	if (source->has_counter)
		source->counts =
			PMCYC_COUNTS_KERNEL |
			(kind == PMCYC_SOURCE_MODULE ? PMCYC_COUNTS_CPU : PMCYC_COUNTS_THREAD);
	if ((!PMCYC_HAVE_COUNTER && kind != PMCYC_SOURCE_CLOCK) ||
	    (pmcyc_reads_pmu_(source) && pmcyc_under_valgrind_()))
		return -ENOTSUP;
	err = pmcyc_open_counter_(c);
	if (err != -EACCES || kind == PMCYC_SOURCE_MODULE)
		return err;
	/* kernel.perf_event_paranoid may still allow counting user space alone. */
	source->counts = PMCYC_COUNTS_THREAD;
	return pmcyc_open_counter_(c);
}

/*
 * Finds out whether the thread has a counter on its present CPU, and sets the reader's method.
 * With a page from the kernel, it sets the reader's word too. A counter whose descriptor the
 * program has closed is opened again. Returns whether its count has then restarted from 0.
 */
static inline int pmcyc_source_refresh_(struct pmcyc_clock *c)
{
	struct pmcyc_source_ *source = &c->source;
	int err = -ENODEV, reopened = 0;

	source->paged = 0;
	while (PMCYC_HAVE_COUNTER && source->counts) {
		pmcyc_watch_nothing_(&c->reader);
		err = source->counts & PMCYC_COUNTS_CPU ? pmcyc_module_check_(source, &c->reader) :
							  pmcyc_perf_check_(source, &c->reader);
		if (err != -EBADF || reopened || pmcyc_ticks() < source->reopen_after)
			break;
		reopened = !pmcyc_open_counter_(c);
		if (!reopened)
			source->reopen_after =
				pmcyc_ticks() + c->timer.hz / PMCYC_REOPENS_PER_SECOND_;
	}
	source->has_counter = !err;
	source->read_failed = 0;
	if (err)
		c->reader.method = PMCYC_READ_TIMER_ONLY_;
	return reopened && source->counts & PMCYC_COUNTS_THREAD;
}

/*
 * Reads the counter whether or not the thread has been switched or interrupted, through a reader
 * that is set up afresh. The cycles are PMCYC_NO_CYCLES_ if the counter cannot be read.
 * The ticks are 0, unless a routine has read the timer just after the counter.
 */
static inline struct pmcyc_reading_ pmcyc_read_afresh_(const struct pmcyc_source_ *source)
{
	struct pmcyc_reading_ now = { PMCYC_NO_CYCLES_, 0 }, tried;
	const uintptr_t self = pmcyc_thread_();

	if (source->by_call)
		now.cycles = pmcyc_perf_read_by_call_(source);
	for (int tries = 0; tries < PMCYC_READ_TRIES_ && !source->by_call; tries++) {
		struct pmcyc_reader_ reader = { &self, NULL, NULL, 0, PMCYC_READ_IF_ALLOWED_,
						0,     0,    0,	   0 };

		reader.rseq_cs = pmcyc_rseq_cs_(&reader.spare_rseq_cs);
		pmcyc_watch_nothing_(&reader);
		if (source->counts & PMCYC_COUNTS_THREAD && !pmcyc_perf_watch_(source, &reader))
			continue;
		PMCYC_TRY_READ_(PMCYC_READ_LAST_, &reader, tried);
		if (tried.cycles != PMCYC_READ_FAILED_)
			return tried;
	}
	return now;
}

/* pmcyc_read_afresh_() for a clock, which may have no counter for the calling thread. */
PMCYC_OUTLINE_ struct pmcyc_reading_ pmcyc_source_read_(struct pmcyc_clock *c)
{
	struct pmcyc_reading_ now = { PMCYC_NO_CYCLES_, 0 };

	if (!PMCYC_HAVE_COUNTER || !c->source.has_counter ||
	    (c->source.counts & PMCYC_COUNTS_THREAD && !pmcyc_owned_(c)))
		return now;
	now = pmcyc_read_afresh_(&c->source);
	c->source.read_failed |= now.cycles == PMCYC_NO_CYCLES_;
	return now;
}

/* Whether a source that has just been opened works, as pmcyc_open_source() reports it. */
static inline int pmcyc_source_verify_(struct pmcyc_clock *c)
{
	if (c->source.counts & PMCYC_COUNTS_CPU)
		return pmcyc_module_ioctl_(&c->source, PMCYC_IOC_CHECK_AFFINITY);
	if (!c->source.counts || pmcyc_source_read_(c).cycles != PMCYC_NO_CYCLES_)
		return 0;
	/* If read() gets a count, the events work, and the kernel only forbids direct reads. */
	return pmcyc_perf_read_by_call_(&c->source) == PMCYC_NO_CYCLES_ ? -EBUSY : -EPERM;
}

#endif
