/* SPDX-License-Identifier: MIT */
/* Reading any source, out of line, and catching up after a switch. */
#ifndef PMCYC_IMPL_SOURCE_H
#define PMCYC_IMPL_SOURCE_H

/*
 * An epoch changes whenever the clock's thread has left its CPU. It holds
 * the thread's count of context switches in the low 32 bits, then the CPU, then
 * the clock's count of owners.
 */
#define PMCYC_EPOCH_CPU_ (UINT64_C(0xffff) << 32)
#define PMCYC_EPOCH_OWNER_ (UINT64_C(0xffff) << 48)

/* What this clock calls ticks: the source "clock" has the kernel's nanoseconds. */
PMCYC_INLINE_ uint64_t pmcyc_source_ticks_(const struct pmcyc_clock *c)
{
	if (c->source == PMCYC_SOURCE_CLOCK)
		return pmcyc_kernel_ns_(PMCYC_CLOCK_MONOTONIC_);
	return pmcyc_ticks();
}

#if PMCYC_HAVE_COUNTER
/* Whether reading PMCCNTR would work: PMUSERENR itself is always readable. */
PMCYC_INLINE_ int pmcyc_counter_is_readable_(void)
{
	uint64_t access;

	__asm__ __volatile__("mrs %0, pmuserenr_el0" : "=r"(access));
	return (access & 4U) != 0;
}
#endif

/* The source's count, or PMCYC_NO_CYCLES_. */
PMCYC_INLINE_ uint64_t pmcyc_source_cycles_(struct pmcyc_clock *c)
{
#if PMCYC_HAVE_COUNTER
	if (c->source == PMCYC_SOURCE_PERF)
		return pmcyc_perf_read_(c);
	if (c->source == PMCYC_SOURCE_PERF_SYSCALL)
		return pmcyc_perf_read_syscall_(c);
	if (c->source == PMCYC_SOURCE_MODULE && c->cpu_is_on && pmcyc_counter_is_readable_())
		return pmcyc_read();
#else
	(void)c;
#endif
	return PMCYC_NO_CYCLES_;
}

/* After a switch: is the counter still ours, here and for this thread? */
static inline void pmcyc_recheck_source_(struct pmcyc_clock *c, int new_owner)
{
#if PMCYC_HAVE_COUNTER
	if (c->source == PMCYC_SOURCE_MODULE) {
		c->cpu_is_on = !pmcyc_sys_(SYS_ioctl, c->device, PMCYC_IOC_CHECK_CPU, 0, 0, 0);
		c->inline_rseq_value =
			c->cpu_is_on && c->rseq_cs ? (uintptr_t)c->rseq_cs : PMCYC_NEVER_INLINE_;
	} else if (c->counts && new_owner) {
		pmcyc_perf_close_(c);
		pmcyc_set_owner_(c);
		pmcyc_perf_open_(c);
		return;
	} else if (c->counts && pmcyc_source_cycles_(c) == PMCYC_NO_CYCLES_) {
		pmcyc_perf_enable_again_(c);
	}
#endif
	if (new_owner)
		pmcyc_set_owner_(c);
}

/* Whether c->epoch is sure to be up to date. A forked child has no page of perf's. */
PMCYC_INLINE_ int pmcyc_epoch_is_current_(const struct pmcyc_clock *c)
{
	return pmcyc_owned_(c) && (c->perf_lock_word ? *c->perf_lock_word == c->perf_lock_seen :
						       pmcyc_rseq_is_set_(c));
}

static inline int32_t pmcyc_expect_next_switch_(struct pmcyc_clock *c)
{
#if PMCYC_HAVE_COUNTER
	if (c->source == PMCYC_SOURCE_PERF && !c->rseq_cs) {
		c->perf_lock_word = pmcyc_perf_sync_(c) ? &c->perf_page->lock : NULL;
		c->perf_lock_seen = (uint32_t)c->perf_lock;
	}
#endif
	return pmcyc_rseq_set_(c);
}

/* Brings c->epoch up to date by asking the kernel, and sets the rseq word again. */
PMCYC_OUTLINE_ void pmcyc_update_epoch_(struct pmcyc_clock *c)
{
	/* The rseq word first: a switch after this line cannot go unseen. */
	int32_t cpu = pmcyc_expect_next_switch_(c);
	uint64_t place = pmcyc_switches_();
	int32_t thread;
	int new_owner;

	if (cpu < 0)
		pmcyc_sys_(SYS_getcpu, (long)&cpu, 0, 0, 0, 0);
	place |= (uint64_t)(uint32_t)cpu << 32 & PMCYC_EPOCH_CPU_;
	if (place == (c->epoch & ~PMCYC_EPOCH_OWNER_) && pmcyc_owned_(c) && c->cpu_is_on)
		return;

	thread = (int32_t)pmcyc_sys_(SYS_gettid, 0, 0, 0, 0, 0);
	new_owner = thread != c->thread || !pmcyc_owned_(c);
	c->check_overhead |= ((place ^ c->epoch) & PMCYC_EPOCH_CPU_) != 0;
	c->thread = thread;
	c->generation += (uint32_t)new_owner;
	c->epoch = place | (uint64_t)c->generation << 48;
	pmcyc_recheck_source_(c, new_owner);
}

/* Gets ready for a read. Returns whether that can be a bare pmcyc_read(). */
PMCYC_SLOW_PATH_ int pmcyc_prepare_(struct pmcyc_clock *c)
{
	/* Where the module has no counter, it may get one back at any time. */
	if (!pmcyc_epoch_is_current_(c) || !c->cpu_is_on)
		pmcyc_update_epoch_(c);
#if PMCYC_HAVE_COUNTER
	if (c->source == PMCYC_SOURCE_MODULE && c->cpu_is_on) {
		if (!pmcyc_counter_is_readable_())
			pmcyc_recheck_source_(c, 0);
		return c->cpu_is_on && pmcyc_counter_is_readable_();
	}
#endif
	return 0;
}

/* The two ends of a span. The timer is read outside the cycles, if at all. */
PMCYC_SLOW_PATH_ struct pmcyc_reading_ pmcyc_read_first_(struct pmcyc_clock *c, int timed)
{
	struct pmcyc_reading_ first;

	pmcyc_barrier_();
	first.ticks = timed || !c->counts ? pmcyc_source_ticks_(c) : 0;
	first.cycles = pmcyc_source_cycles_(c);
	pmcyc_barrier_();
	return first;
}

PMCYC_SLOW_PATH_ struct pmcyc_reading_ pmcyc_read_last_(struct pmcyc_clock *c, int timed)
{
	struct pmcyc_reading_ last;

	pmcyc_barrier_();
	last.cycles = pmcyc_source_cycles_(c);
	last.ticks = timed || !c->counts ? pmcyc_source_ticks_(c) : 0;
	return last;
}

/* PMCYC_MIGRATED and PMCYC_PREEMPTED, for a span that began in this epoch. */
static inline unsigned int pmcyc_switch_flags_(struct pmcyc_clock *c, uint64_t epoch)
{
	if (!pmcyc_epoch_is_current_(c))
		pmcyc_update_epoch_(c);
	if ((c->epoch ^ epoch) & (PMCYC_EPOCH_CPU_ | PMCYC_EPOCH_OWNER_))
		return PMCYC_MIGRATED | PMCYC_PREEMPTED;
	return c->epoch != epoch ? PMCYC_PREEMPTED : 0;
}

/* The cycles between two counts, or PMCYC_NO_CYCLES_ if they do not belong together. */
static inline uint64_t pmcyc_cycles_between_(const struct pmcyc_clock *c, uint64_t epoch,
					     uint64_t first, uint64_t last)
{
	const uint64_t other_counter =
		PMCYC_EPOCH_OWNER_ | (c->counts & PMCYC_COUNTS_CPU ? PMCYC_EPOCH_CPU_ : 0);

	/* A count that stands still or goes back has been tampered with. */
	if (((c->epoch ^ epoch) & other_counter) || first == PMCYC_NO_CYCLES_ ||
	    last == PMCYC_NO_CYCLES_ || last <= first)
		return PMCYC_NO_CYCLES_;
	return last - first;
}

#endif
