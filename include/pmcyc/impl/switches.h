/* SPDX-License-Identifier: MIT */
/*
 * Noticing that the clock's thread has left its CPU, and catching up afterwards.
 *
 * Only the kernel's count of the thread's context switches decides whether a span is flagged.
 * Getting that count takes a system call, so the clock asks for it only when none of these cheaper
 * checks can rule out a switch:
 *
 * 1. The module and perf each have a page with a word that changes at every switch.
 * 2. Most kernels clear the thread's rseq_cs field at every switch. A clock with no page
 *    points that field at an empty critical section of its own, and watches it.
 * 3. Two readings less than a microsecond apart have no switch between them.
 */
#ifndef PMCYC_IMPL_SWITCHES_H
#define PMCYC_IMPL_SWITCHES_H

#include "source.h"

/*
 * pmcyc_kernel_clears_rseq_cs_() sleeps for this long at first, and for longer whenever a sleep
 * causes no context switch, until it has seen two switches.
 */
#define PMCYC_NAP_NS_ 10000
#define PMCYC_MOST_NAPS_ 24

/*
 * A struct rseq_cs that covers no code. The kernel kills a thread whose rseq_cs field points at an
 * invalid structure. This one is therefore in a page of its own, which stays valid even if the
 * clock's memory goes away without the clock being closed.
 */
struct pmcyc_empty_section_ {
	uint64_t version, start, length, abort;
	uint32_t signature, abort_target;
};

/* Sets the reader's word and longest_gap, for a clock with no page from the kernel. */
PMCYC_OUTLINE_ void pmcyc_watch_without_page_(struct pmcyc_clock *c)
{
	volatile uint64_t *rseq_cs = c->switches.section ? pmcyc_rseq_cs_(NULL) : NULL;

	pmcyc_watch_nothing_(&c->reader);
	c->reader.longest_gap = rseq_cs ? UINT64_MAX : c->timer.shortest_switch;
	if (rseq_cs) {
		*rseq_cs = c->reader.expected = (uintptr_t)c->switches.section;
		c->reader.word = rseq_cs;
	}
}

/*
 * Brings the epoch and the reader up to date with system calls. The reader's word is sampled
 * before the count of switches, so a switch during this function makes the next read fail.
 */
PMCYC_RARE_ void pmcyc_ask_kernel_(struct pmcyc_clock *c)
{
	struct pmcyc_switches_ *known = &c->switches;
	/* A new thread can have the thread pointer of one that has ended. */
	const int32_t thread_id = (int32_t)pmcyc_sys_(SYS_gettid, 0, 0, 0, 0, 0);
	const int new_owner = !pmcyc_owned_(c) || (thread_id > 0 && thread_id != known->thread_id);
	uint64_t generation = (known->epoch >> PMCYC_GENERATION_SHIFT_) + (uint64_t)new_owner;
	int64_t count;
	int restarted;

	known->thread_id = thread_id;
	if (new_owner) {
		known->handed_over |= (uint8_t)(*known->owner && !pmcyc_owned_(c));
		pmcyc_source_close_(c);
		*known->owner = pmcyc_thread_();
		/* If this fails, spans are estimates, and refreshing the source tries again. */
		pmcyc_open_counter_(c);
	}
	restarted = pmcyc_source_refresh_(c);
	generation += (uint64_t)restarted;
	if (restarted || (new_owner && c->source.counts & PMCYC_COUNTS_THREAD))
		known->count_flags ^= PMCYC_PREEMPTED;
	if (pmcyc_reads_pmu_(&c->source))
		c->reader.rseq_cs = pmcyc_rseq_cs_(&c->reader.spare_rseq_cs);
	c->reader.longest_gap = UINT64_MAX;
	if (!c->source.paged)
		pmcyc_watch_without_page_(c);
	known->interrupts = c->source.thread_page ? (uint32_t)c->reader.expected : 0;

	/* If the kernel does not give the count, there may have been a switch. */
	count = pmcyc_count_switches_();
	known->cpu = (uint16_t)pmcyc_cpu_();
	known->epoch = generation << PMCYC_GENERATION_SHIFT_ |
		       (uint64_t)known->cpu << PMCYC_CPU_SHIFT_ |
		       (uint32_t)(count < 0 ? known->epoch + 1 : (uint64_t)count);
}

/*
 * For a clock with a page from the kernel. Updates the count of interrupts, and returns true if the
 * page shows nothing but interrupts.
 */
static inline int pmcyc_page_shows_no_switch_(struct pmcyc_clock *c)
{
	const uint64_t word = *c->reader.word;

	/*
	 * The module can regain a lost counter during any interrupt. While the counter is lost, the
	 * clock therefore asks the kernel after each interrupt.
	 */
	if (c->source.thread_page && c->source.has_counter &&
	    (word ^ c->reader.expected) < PMCYC_ONE_SWITCH) {
		c->reader.expected = word;
		c->switches.interrupts = (uint32_t)word;
	}
	return word == c->reader.expected;
}

/*
 * For a clock with no page from the kernel. Gets the count of context switches, and sets clean_at
 * to the time at which that system call ended. The thread can be preempted while the call returns,
 * after the kernel has read the count. The call then takes longer than usual, so a slow call is
 * repeated.
 */
PMCYC_RARE_ void pmcyc_rule_out_a_switch_(struct pmcyc_clock *c)
{
	for (int tries = 0; tries < PMCYC_READ_TRIES_ && !c->source.paged; tries++) {
		const uint64_t longest = c->switches.asking_takes + c->timer.shortest_switch;
		const uint64_t start = pmcyc_source_ticks_(c);
		const int64_t count = pmcyc_count_switches_();
		const uint64_t end = pmcyc_source_ticks_(c), took = end - start;

		/* One preempted call must not raise the usual time by much. */
		c->switches.asking_takes = took < 2 * longest ? took : 2 * longest;
		if (count != (int64_t)(uint32_t)c->switches.epoch)
			pmcyc_ask_kernel_(c);
		if (count < 0 ||
		    (count == (int64_t)(uint32_t)c->switches.epoch && took <= longest)) {
			c->reader.clean_at = count < 0 ? pmcyc_source_ticks_(c) : end;
			return;
		}
	}
}

/*
 * Makes the clock's epoch, count of interrupts and reader current. "now" is a value of the timer
 * that the caller has just read, or 0.
 */
PMCYC_OUTLINE_ void pmcyc_catch_up_(struct pmcyc_clock *c, uint64_t now)
{
	struct pmcyc_reader_ *reader = &c->reader;
	const int same_source = pmcyc_owned_(c) && !c->source.read_failed;

	if (same_source && c->source.paged && pmcyc_page_shows_no_switch_(c))
		return;
	if (same_source && !c->source.paged) {
		int cleared;

		/*
		 * The timer is read before the word, so that the word shows any context switch that
		 * came before the timer's reading.
		 */
		now = now ? now : pmcyc_source_ticks_(c);
		cleared = *reader->word != reader->expected;
		/*
		 * A signal or another user of rseq also clears rseq_cs, so a cleared field does not
		 * prove a context switch. The elapsed time may still rule one out.
		 */
		if (cleared) {
			pmcyc_watch_without_page_(c);
			now = pmcyc_source_ticks_(c);
		}
		if ((reader->longest_gap == UINT64_MAX && !cleared) ||
		    now <= reader->clean_at + c->timer.shortest_switch) {
			reader->clean_at = now > reader->clean_at ? now : reader->clean_at;
			return;
		}
	}
	/*
	 * If the only problem is that too much time has passed, getting the count of switches is
	 * enough, provided that the owner's page would reveal a fork.
	 */
	if (!same_source || c->source.paged || c->switches.owner == &c->switches.spare_owner)
		pmcyc_ask_kernel_(c);
	pmcyc_rule_out_a_switch_(c);
}

/*
 * Returns the flags PMCYC_MIGRATED and PMCYC_PREEMPTED that apply to the time from "epoch" until
 * the clock last caught up.
 */
static inline unsigned int pmcyc_switch_flags_(const struct pmcyc_clock *c, uint64_t epoch)
{
	if ((c->switches.epoch ^ epoch) >> PMCYC_CPU_SHIFT_)
		return PMCYC_MIGRATED | PMCYC_PREEMPTED;
	return c->switches.epoch != epoch ? PMCYC_PREEMPTED : 0;
}

/* Gives a clock with no page an empty critical section, if it can be mapped. */
static inline void pmcyc_map_empty_section_(struct pmcyc_clock *c)
{
	if (!pmcyc_reads_pmu_(&c->source) && pmcyc_rseq_cs_(NULL))
		c->switches.section = (struct pmcyc_empty_section_ *)pmcyc_map_(-1, 0);
	if (c->switches.section) {
		c->switches.section->signature = PMCYC_RSEQ_SIGNATURE_;
		c->switches.section->abort = (uintptr_t)&c->switches.section->abort_target;
	}
}

static inline void pmcyc_unmap_empty_section_(struct pmcyc_clock *c)
{
	volatile uint64_t *rseq_cs = pmcyc_rseq_cs_(&c->reader.spare_rseq_cs);

	if (*rseq_cs == (uintptr_t)c->switches.section)
		*rseq_cs = 0;
	/* Another thread's rseq_cs may still point at the section, which then must stay mapped. */
	if (!c->switches.handed_over && (pmcyc_owned_(c) || !*c->switches.owner))
		pmcyc_unmap_(c->switches.section);
	c->switches.section = NULL;
}

/*
 * Whether the kernel clears rseq_cs when the thread sleeps. Linux 7.3, for one, does not. The field
 * must be cleared in two sleeps, because a preemption might clear it once by chance. In a busy
 * virtual machine, many short sleeps in a row can end without a context switch; those sleeps prove
 * nothing, and are not counted.
 */
static inline int pmcyc_kernel_clears_rseq_cs_(struct pmcyc_clock *c)
{
	struct pmcyc_timespec_ nap = { 0, PMCYC_NAP_NS_ };
	int cleared = 0;

	for (int naps = 0; naps < PMCYC_MOST_NAPS_ && cleared < 2; naps++) {
		const int64_t before = pmcyc_count_switches_();

		pmcyc_watch_without_page_(c);
		pmcyc_sys_(SYS_nanosleep, (long)&nap, 0, 0, 0, 0);
		if (before >= 0 && pmcyc_count_switches_() == before)
			nap.nsec += PMCYC_NAP_NS_;
		else if (*c->reader.word == c->reader.expected)
			return 0;
		else
			cleared++;
	}
	return cleared == 2;
}

#endif
