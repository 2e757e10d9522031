/* SPDX-License-Identifier: MIT */
/* The reads of the counters at the two ends of a span. All of it is inlined. */
#ifndef PMCYC_IMPL_COUNTER_READS_H
#define PMCYC_IMPL_COUNTER_READS_H

struct pmcyc_reading_ {
	uint64_t cycles, ticks;
};

/* For inline_rseq_value where spans must end out of line: no pointer has this value. */
#define PMCYC_NEVER_INLINE_ UINT64_C(0x706d637963ffffff)

/*
 * The two words at c->owner, which fork zeroes. The first is the thread pointer of
 * the clock's thread. The second is the same while it can read perf's counter, else 0.
 */
enum pmcyc_owner_ {
	PMCYC_OWNER_THREAD_,
	PMCYC_OWNER_PERF_
};

PMCYC_SLOW_PATH_ int pmcyc_prepare_(struct pmcyc_clock *c);
PMCYC_SLOW_PATH_ struct pmcyc_reading_ pmcyc_read_first_(struct pmcyc_clock *c, int timed);
PMCYC_SLOW_PATH_ struct pmcyc_reading_ pmcyc_read_last_(struct pmcyc_clock *c, int timed);
PMCYC_SLOW_PATH_ struct pmcyc_span pmcyc_finish_(struct pmcyc_clock *c, uint64_t epoch,
						 struct pmcyc_reading_ last, uint64_t cycles,
						 uint64_t ticks, int inline_end);
PMCYC_SLOW_PATH_ struct pmcyc_count pmcyc_finish_cycles_(struct pmcyc_clock *c, uint64_t epoch,
							 uint64_t first, struct pmcyc_reading_ last,
							 uint64_t ticks, int inline_end);
PMCYC_SLOW_PATH_ struct pmcyc_count pmcyc_cycles_slowly_(struct pmcyc_clock *c);

#if PMCYC_HAVE_THREAD_POINTER_
PMCYC_INLINE_ volatile uint64_t *pmcyc_rseq_word_(const struct pmcyc_clock *c)
{
	return (volatile uint64_t *)(void *)(pmcyc_thread_() + c->rseq_word_offset);
}
#endif

#if PMCYC_HAVE_COUNTER
/* Reads the count if perf's page is as pmcyc_perf_sync_() saw it. Returns whether it was. */
PMCYC_INLINE_ int pmcyc_perf_try_(const struct pmcyc_clock *c, uint64_t *cycles)
{
	const struct pmcyc_perf_page_ *page = c->perf_page;
	const uint32_t lock = (uint32_t)c->perf_lock;
	const uint64_t number = c->perf_index, base = c->perf_base;

	return PMCYC_LIKELY_(c->owner[PMCYC_OWNER_PERF_] == (uintptr_t)pmcyc_thread_()) &&
	       pmcyc_read_page_(page, lock, number, base, cycles);
}
#endif

PMCYC_INLINE_ struct pmcyc_mark pmcyc_read_start_(struct pmcyc_clock *c, int timed)
{
	struct pmcyc_mark mark = { 0, 0, 0, 0 };
	struct pmcyc_reading_ first;

#if PMCYC_HAVE_COUNTER
	if (PMCYC_LIKELY_(*pmcyc_rseq_word_(c) == c->inline_rseq_value) || pmcyc_prepare_(c)) {
		mark.epoch_ = c->epoch;
		if (timed)
			__asm__ __volatile__(
				"isb\n\tmrs %0, cntvct_el0\n\tmrs %1, pmccntr_el0\n\tisb"
				: "=r"(mark.ticks_), "=r"(mark.cycles_)
				:
				: "memory");
		else
			__asm__ __volatile__("isb\n\tmrs %0, pmccntr_el0\n\tisb"
					     : "=r"(mark.cycles_)
					     :
					     : "memory");
		return mark;
	}
#else
	pmcyc_prepare_(c);
#endif
	mark.epoch_ = c->epoch;
	first = pmcyc_read_first_(c, timed);
	mark.cycles_ = first.cycles;
	mark.ticks_ = first.ticks;
	return mark;
}

enum pmcyc_ending_ {
	PMCYC_ENDED_OUT_OF_LINE_,
	PMCYC_ENDED_INLINE_,
	PMCYC_ENDED_CLEAN_ /* inline, and in the epoch where it began */
};

/*
 * The rseq word is checked before the read, because the thread may be on a CPU
 * without the counter by now, and after it, to cover the whole span.
 */
PMCYC_INLINE_ enum pmcyc_ending_ pmcyc_read_end_(struct pmcyc_clock *c, uint64_t epoch, int timed,
						 struct pmcyc_reading_ *last)
{
#if PMCYC_HAVE_COUNTER
	const volatile uint64_t *word = pmcyc_rseq_word_(c);
	const uint64_t expected = c->inline_rseq_value;

	if (PMCYC_LIKELY_(*word == expected)) {
		last->ticks = 0;
		if (timed)
			__asm__ __volatile__("isb\n\tmrs %0, pmccntr_el0\n\tmrs %1, cntvct_el0"
					     : "=r"(last->cycles), "=r"(last->ticks)
					     :
					     : "memory");
		else
			__asm__ __volatile__("isb\n\tmrs %0, pmccntr_el0"
					     : "=r"(last->cycles)
					     :
					     : "memory");
		if (PMCYC_LIKELY_((*word == expected) & (c->epoch == epoch)))
			return PMCYC_ENDED_CLEAN_;
		return PMCYC_ENDED_INLINE_;
	}
#else
	(void)epoch;
#endif
	*last = pmcyc_read_last_(c, timed);
	return PMCYC_ENDED_OUT_OF_LINE_;
}

#endif
