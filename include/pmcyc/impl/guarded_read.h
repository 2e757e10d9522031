/* SPDX-License-Identifier: MIT */
/*
 * Reading a PMU counter with no risk of SIGILL. The checks and the read are one
 * restartable sequence (rseq): if the kernel moves or preempts the thread between
 * them, it goes on at an abort address instead. Without rseq, the risk remains
 * for those few instructions.
 */
#ifndef PMCYC_IMPL_GUARDED_READ_H
#define PMCYC_IMPL_GUARDED_READ_H

/* What a read gives when there is no count. Taken from a real one, it leaves less than 0. */
#define PMCYC_NO_CYCLES_ (UINT64_C(1) << 63)

#if PMCYC_HAVE_THREAD_POINTER_

extern const ptrdiff_t pmcyc_rseq_offset_ __asm__("__rseq_offset") __attribute__((weak));
extern const unsigned int pmcyc_rseq_size_ __asm__("__rseq_size") __attribute__((weak));

enum {
	PMCYC_RSEQ_CS_ = 8 /* the offset in struct rseq; cpu_id comes just before */
};

/* glibc's. The kernel wants it just before a critical section's abort address. */
#define PMCYC_RSEQ_SIGNATURE_ (PMCYC_HAVE_COUNTER ? UINT64_C(0xd428bc00) : UINT64_C(0x53053053))

/* The word rseq_cs in glibc's area for this thread, or null if the thread has no rseq. */
PMCYC_INLINE_ volatile uint64_t *pmcyc_rseq_word_(void)
{
	volatile uint64_t *word;

	if (!&pmcyc_rseq_size_ || !pmcyc_rseq_size_)
		return NULL;
	word = (volatile uint64_t *)(void *)(pmcyc_thread_() + pmcyc_rseq_offset_ + PMCYC_RSEQ_CS_);
	return ((const volatile int32_t *)word)[-1] < 0 ? NULL : word;
}

#endif

#if PMCYC_HAVE_COUNTER

/* Valgrind cannot run the instructions that read the PMU. Elsewhere, its request does nothing. */
static inline int pmcyc_under_valgrind_(void)
{
	const uint64_t running_on_valgrind[6] = { 0x1001, 0, 0, 0, 0, 0 };
	register const uint64_t *request __asm__("x4") = running_on_valgrind;
	register uint64_t answer __asm__("x3") = 0;

	__asm__ __volatile__(".irp bits, 3, 13, 51, 61\nror x12, x12, #\\bits\n.endr\n"
			     "orr x10, x10, x10"
			     : "+r"(answer)
			     : "r"(request)
			     : "cc", "memory");
	return answer != 0;
}

enum {
	PMCYC_CYCLE_COUNTER_ = 31, /* PMCCNTR's number among the counters */
	PMCYC_MAY_READ_CYCLES_ = 4, /* in PMUSERENR */
	PMCYC_MAY_READ_EVENTS_ = 8
};

/* PMUSERENR itself is always readable. */
PMCYC_INLINE_ int pmcyc_counter_is_readable_(void)
{
	uint64_t access;

	__asm__ __volatile__("mrs %0, pmuserenr_el0" : "=r"(access));
	return (access & PMCYC_MAY_READ_CYCLES_) != 0;
}

/* With branch target identification, an indirect branch must land on "bti jc". */
#ifdef __ARM_FEATURE_BTI_DEFAULT
#define PMCYC_LANDING_ "hint #38\n"
#define PMCYC_COUNTER_CODE_SIZE_ 12
#else
#define PMCYC_LANDING_ ""
#define PMCYC_COUNTER_CODE_SIZE_ 8
#endif

/* Each counter has an instruction of its own. This is a table of them, 0 to 31, for x17. */
/* clang-format off */
#define PMCYC_COUNTER_CODE_(leave)                                                  \
	".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,"  \
	"25,26,27,28,29,30\n"                                                       \
	PMCYC_LANDING_ "mrs x17, pmevcntr\\n\\()_el0\n" leave "\n"                  \
	".endr\n"                                                                   \
	PMCYC_LANDING_ "mrs x17, pmccntr_el0\n" leave "\n"
/* clang-format on */

/*
 * Reads a counter if PMUSERENR has the bit "access", and "*lock_word" is "lock".
 * Returns whether it did. It puts the rseq word back as it was, unless the kernel
 * has cleared it meanwhile, so that a clock misses no switch and sees no false one.
 */
PMCYC_INLINE_ int pmcyc_guarded_read_(uint64_t number, uint64_t access,
				      const volatile uint32_t *lock_word, uint32_t lock,
				      uint64_t *value)
{
	uint64_t no_rseq = 0, done, section, old, scratch;
	volatile uint64_t *const word = pmcyc_rseq_word_();
	register uint64_t count __asm__("x17");

	/* clang-format off */
	__asm__ __volatile__(
		".pushsection .data.rel.ro, \"aw\"\n"
		".balign 32\n"
		"9: .xword 0, 2f, 4f - 2f, 5f\n"
		".popsection\n"
		"adrp %[section], 9b\n"
		"add %[section], %[section], :lo12:9b\n"
		"mov %[done], #0\n"
		"1: ldxr %[old], [%[word]]\n"
		"stxr %w[scratch], %[section], [%[word]]\n"
		"2: cbnz %w[scratch], 1b\n"
		"mrs %[scratch], pmuserenr_el0\n"
		"tst %[scratch], %[access]\n"
		"ldr %w[scratch], [%[lock_word]]\n"
		"ccmp %w[scratch], %w[lock], #0, ne\n"
		"b.ne 5f\n"
		"adr %[scratch], 3f\n"
		"add %[scratch], %[scratch], %[place]\n"
		"br %[scratch]\n"
		"3:\n" PMCYC_COUNTER_CODE_("b 6f")
		"4: .inst 0xd428bc00\n"
		"5: b 7f\n"
		"6: mov %[done], #1\n"
		"7: ldxr %[scratch], [%[word]]\n"
		"cmp %[scratch], %[section]\n"
		"b.ne 8f\n"
		"stxr %w[scratch], %[old], [%[word]]\n"
		"cbnz %w[scratch], 7b\n"
		"8:"
		: [done] "=&r"(done), [section] "=&r"(section), [old] "=&r"(old),
		  [scratch] "=&r"(scratch), "=&r"(count)
		: [word] "r"(word ? word : &no_rseq), [access] "r"(access),
		  [lock_word] "r"(lock_word), [lock] "r"(lock),
		  [place] "r"(number * PMCYC_COUNTER_CODE_SIZE_)
		: "cc", "memory");
	/* clang-format on */
	*value = count;
	return (int)done;
}

/* Adds the counter of perf's page to "base". Returns 0 if the page has changed since it had this lock. */
PMCYC_INLINE_ int pmcyc_read_page_(const struct pmcyc_perf_page_ *page, uint32_t lock,
				   uint64_t number, uint64_t base, uint64_t *count)
{
	uint64_t value;

	if (!pmcyc_guarded_read_(number, PMCYC_MAY_READ_EVENTS_, &page->lock, lock, &value))
		return 0;
	*count = base + (uint64_t)(int64_t)(int32_t)value;
	return page->lock == lock;
}

#endif

#endif
