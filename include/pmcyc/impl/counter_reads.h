/* SPDX-License-Identifier: MIT */
/* The reads of the counters at the two ends of a span. All of it is inlined. */
#ifndef PMCYC_IMPL_COUNTER_READS_H
#define PMCYC_IMPL_COUNTER_READS_H

/* Where a span ends: how that file was compiled, and an empty span that was compiled with it. */
struct pmcyc_site_ {
	struct pmcyc_reading_ (*empty_span)(struct pmcyc_clock *c);
	uint32_t build;
	uint32_t ended_inline;
};

PMCYC_SLOW_PATH_ int pmcyc_prepare_(struct pmcyc_clock *c);
PMCYC_SLOW_PATH_ struct pmcyc_reading_ pmcyc_read_first_(struct pmcyc_clock *c, int timed);
PMCYC_SLOW_PATH_ struct pmcyc_reading_ pmcyc_read_last_(struct pmcyc_clock *c, int timed);
PMCYC_SLOW_PATH_ struct pmcyc_span pmcyc_finish_(struct pmcyc_clock *c, uint64_t epoch,
						 struct pmcyc_reading_ last, uint64_t cycles,
						 uint64_t ticks, struct pmcyc_site_ site);
PMCYC_SLOW_PATH_ struct pmcyc_count pmcyc_finish_cycles_(struct pmcyc_clock *c, uint64_t epoch,
							 struct pmcyc_reading_ last,
							 uint64_t cycles, uint64_t ticks,
							 struct pmcyc_site_ site);
PMCYC_SLOW_PATH_ struct pmcyc_count pmcyc_cycles_slowly_(struct pmcyc_clock *c);

/*
 * Fills a mark by a routine of routines.h, and then runs the instruction "then".
 * The cycles are 0 if the read must be made out of line; reserved_ gets the page.
 * A macro, so that the constants are constant at -O0 too.
 */
#if PMCYC_HAVE_COUNTER
#define PMCYC_CALL_ROUTINE_(c, read, then, mark)                                                \
	do {                                                                                    \
		register uint64_t pmcyc_x15_ __asm__("x15");                                    \
		register uint64_t pmcyc_x16_ __asm__("x16");                                    \
		register uint64_t pmcyc_x17_ __asm__("x17");                                    \
                                                                                                \
		__asm__ __volatile__("ldp x16, %0, [%4]\n\t"                                    \
				     "ldp x17, x15, [x16, %5]\n\t"                              \
				     "cbz x17, 1f\n\t"                                          \
				     "blr x17\n"                                                \
				     "1:\t" then                                                \
				     : "=r"((mark).epoch_), "=r"(pmcyc_x15_), "=r"(pmcyc_x16_), \
				       "=r"(pmcyc_x17_)                                         \
				     : "r"(c), "i"(offsetof(struct pmcyc_page_, reads[read]))   \
				     : "x12", "x13", "x14", "x30", "cc", "memory");             \
		(mark).cycles_ = pmcyc_x17_;                                                    \
		(mark).ticks_ = pmcyc_x15_;                                                     \
		(mark).reserved_ = pmcyc_x16_;                                                  \
	} while (0)
#else
#define PMCYC_CALL_ROUTINE_(c, read, then, mark)                         \
	((mark).cycles_ = (mark).ticks_ = 0, (mark).epoch_ = (c)->epoch, \
	 (mark).reserved_ = (uintptr_t)(c)->page)
#endif

PMCYC_INLINE_ const struct pmcyc_page_ *pmcyc_page_of_(uint64_t address)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	return (const struct pmcyc_page_ *)(uintptr_t)address;
}

/*
 * After a routine has read nothing. Reads out of line use the code of the file that
 * opened the clock, so that they cost the same from every file.
 */
PMCYC_INLINE_ struct pmcyc_reading_ pmcyc_read_slowly_(struct pmcyc_clock *c, uint64_t page,
						       int timed)
{
	pmcyc_reader_ *const read = pmcyc_page_of_(page)->read_last;

	return PMCYC_LIKELY_(read) ? read(c, timed) : pmcyc_read_last_(c, timed);
}

/* Makes the body of pmcyc_begin() or pmcyc_begin_cycles(). */
#define PMCYC_READ_START_(c, read, mark)                                                         \
	do {                                                                                     \
		PMCYC_CALL_ROUTINE_(c, read, "isb", mark);                                       \
		if (PMCYC_LIKELY_((mark).cycles_))                                               \
			break;                                                                   \
		if (pmcyc_prepare_(c))                                                           \
			PMCYC_CALL_ROUTINE_(c, read, "isb", mark);                               \
		if (!(mark).cycles_) {                                                           \
			pmcyc_reader_ *const pmcyc_reader = (c)->page->read_first;               \
			struct pmcyc_reading_ pmcyc_first;                                       \
                                                                                                 \
			(mark).epoch_ = (c)->epoch;                                              \
			pmcyc_first = PMCYC_LIKELY_(pmcyc_reader) ?                              \
					      pmcyc_reader(c, (read) == PMCYC_READ_FIRST_) :     \
					      pmcyc_read_first_(c, (read) == PMCYC_READ_FIRST_); \
			(mark).cycles_ = pmcyc_first.cycles;                                     \
			(mark).ticks_ = pmcyc_first.ticks;                                       \
		}                                                                                \
	} while (0)

#endif
