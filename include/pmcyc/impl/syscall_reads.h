/* SPDX-License-Identifier: MIT */
/*
 * The two ends of a span with the source perf-syscall. Now and then a system call takes
 * far longer than the overhead allows for: with randomize_kstack_offset, every 48th
 * does. So each read is timed. A slow one at the start is made again, and the delay
 * of one at the end is taken off.
 */
#ifndef PMCYC_IMPL_SYSCALL_READS_H
#define PMCYC_IMPL_SYSCALL_READS_H

#if PMCYC_HAVE_COUNTER

/* A longer delay, in reads, is left alone: it may be a switch, which the counter does not count. */
#define PMCYC_LONGEST_DELAY_ 16

/* A count, and the ticks on either side. */
struct pmcyc_timed_read_ {
	uint64_t before, cycles, after;
};

PMCYC_OUTLINE_ struct pmcyc_timed_read_ pmcyc_time_read_(struct pmcyc_clock *c)
{
	struct pmcyc_timed_read_ read;

	read.before = pmcyc_ticks_ordered();
	read.cycles = pmcyc_source_cycles_(c);
	read.after = pmcyc_ticks();
	return read;
}

static inline int pmcyc_clearly_longer_(const struct pmcyc_clock *c, uint64_t ticks, uint64_t usual)
{
	return ticks > usual + usual / 4 + 2 * c->tick_step;
}

/* Compares a read with the one before it, and keeps its length for the next. */
static inline int pmcyc_read_was_slow_(struct pmcyc_clock *c, struct pmcyc_timed_read_ read)
{
	const uint64_t usual = c->page->read_ticks;

	c->page->read_ticks = read.after - read.before;
	return pmcyc_clearly_longer_(c, c->page->read_ticks, usual);
}

PMCYC_OUTLINE_ struct pmcyc_reading_ pmcyc_syscall_read_first_(struct pmcyc_clock *c, int timed)
{
	struct pmcyc_timed_read_ read;
	struct pmcyc_reading_ first;
	int tries = 3;

	(void)timed;
	/* Not unrolled, so that the same instructions follow whichever read is kept. */
	__asm__("" : "+r"(tries));
	do
		read = pmcyc_time_read_(c);
	while (pmcyc_read_was_slow_(c, read) && --tries);
	first.cycles = read.cycles;
	first.ticks = read.before;
	pmcyc_barrier_();
	return first;
}

/*
 * What a slow read would have given at the usual pace. Two more reads show that pace, and
 * whether the delay came before the count or after it. If they are slow too, so is the core.
 */
PMCYC_OUTLINE_ struct pmcyc_reading_ pmcyc_without_delay_(struct pmcyc_clock *c,
							  struct pmcyc_timed_read_ slow)
{
	const struct pmcyc_timed_read_ next = pmcyc_time_read_(c), last = pmcyc_time_read_(c);
	const uint64_t usual = last.after - last.before;
	const uint64_t delay = slow.after - slow.before - usual;
	struct pmcyc_reading_ reading = { slow.cycles, slow.after };
	double cycles_per_read, delay_cycles;

	c->page->read_ticks = usual;
	if (!pmcyc_clearly_longer_(c, slow.after - slow.before, usual) ||
	    delay > PMCYC_LONGEST_DELAY_ * usual)
		return reading;
	reading.ticks -= delay;
	if (c->misses_time || last.cycles == PMCYC_NO_CYCLES_ || last.cycles <= next.cycles ||
	    next.cycles <= slow.cycles)
		return reading;
	cycles_per_read = (double)(last.cycles - next.cycles);
	delay_cycles = (double)delay * cycles_per_read / (double)(last.after - next.after);
	if ((double)(next.cycles - slow.cycles) < cycles_per_read + delay_cycles / 2) {
		reading.cycles -= (uint64_t)delay_cycles;
		c->page->count_corrected = 1;
	}
	return reading;
}

PMCYC_OUTLINE_ struct pmcyc_reading_ pmcyc_syscall_read_last_(struct pmcyc_clock *c, int timed)
{
	const struct pmcyc_timed_read_ read = pmcyc_time_read_(c);
	const struct pmcyc_reading_ last = { read.cycles, read.after };

	(void)timed;
	c->page->count_corrected = 0;
	return pmcyc_read_was_slow_(c, read) ? pmcyc_without_delay_(c, read) : last;
}

#endif

/* After pmcyc_attach_routines_(), whose readers these replace. */
static inline void pmcyc_attach_syscall_reads_(struct pmcyc_clock *c)
{
#if PMCYC_HAVE_COUNTER
	if (c->source == PMCYC_SOURCE_PERF_SYSCALL && c->page->routines) {
		c->page->read_first = pmcyc_syscall_read_first_;
		c->page->read_last = pmcyc_syscall_read_last_;
	}
#else
	(void)c;
#endif
}

/*
 * Spans that all made the same number of calls could end in the slow one again and
 * again. So a quarter of them, chosen at random, make one more.
 */
static inline void pmcyc_vary_system_calls_(const struct pmcyc_clock *c)
{
	if (!PMCYC_HAVE_COUNTER || c->source != PMCYC_SOURCE_PERF_SYSCALL)
		return;
	c->page->random_state = c->page->random_state * UINT64_C(6364136223846793005) + 1;
	if (c->page->random_state >> 62 == 3)
		pmcyc_fd_is_marked_(&c->perf_fds[0]);
}

/*
 * PMCYC_ESTIMATED, if the span that just ended was corrected, and is so short that this
 * shows. The correction is only as fine as the timer.
 */
static inline unsigned int pmcyc_correction_flag_(const struct pmcyc_clock *c, uint64_t cycles)
{
	return c->page->count_corrected &&
			       (double)cycles < (double)c->overhead.counted + 100 * c->slack ?
		       PMCYC_ESTIMATED :
		       0;
}

#endif
