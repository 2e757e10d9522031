/* SPDX-License-Identifier: MIT */
/*
 * Reading a PMU counter with no risk of SIGILL, and at the same cost from every file.
 *
 * A struct pmcyc_reader_ says which counter to read, and what must still be true for that to
 * be safe. An assembler routine checks those conditions and reads the counter within one
 * restartable sequence (rseq), so the kernel cannot move the thread between the check and the
 * read. Without rseq, that risk remains for those few instructions.
 *
 * The routines are in assembler so that the instructions between a span's two reads do not
 * depend on the compiler or its options. Each file that uses one has its own copy. A reader
 * holds no address of code, and a routine clears rseq_cs before it returns, so nothing points
 * into a library once it has been unloaded.
 */
#ifndef PMCYC_IMPL_READER_H
#define PMCYC_IMPL_READER_H

#include "base.h"

/* The cycle counter and the timer, read together. */
struct pmcyc_reading_ {
	uint64_t cycles, ticks;
};

/* In a reading's cycles: a check failed, and nothing was read. */
#define PMCYC_READ_FAILED_ 0

/* In a reading's cycles: the ticks are valid, but there is no counter. */
#define PMCYC_NO_CYCLES_ (UINT64_C(1) << 63)

/* The routines load these fields in pairs, at fixed offsets. */
struct pmcyc_reader_ {
	const uintptr_t *owner; /* must hold the calling thread's thread pointer */
	volatile uint64_t *rseq_cs; /* in the thread's rseq area, or else spare_rseq_cs */
	const volatile uint64_t *word; /* must equal "expected", before and after the read */
	uint64_t expected;
	uint64_t method; /* see below */
	uint64_t base; /* added to a 32-bit counter of perf's */

	/*
	 * These are for the two methods that have no page from the kernel. clean_at is the latest
	 * time up to which a context switch has been ruled out. A span may begin only within
	 * longest_gap ticks of clean_at.
	 */
	uint64_t clean_at, longest_gap;
	uint64_t spare_rseq_cs;
};

/*
 * The values of "method". Except for PMCYC_READ_CYCLE_COUNTER_, each is the offset of an entry in
 * the routines' jump table. perf's counter N has entry N + 1.
 */
enum {
	PMCYC_ENTRY_SIZE_ = 16,
	PMCYC_READ_CYCLE_COUNTER_ = 0, /* PMCCNTR; the word shows that it is readable */
	PMCYC_READ_IF_ALLOWED_ = 33 * PMCYC_ENTRY_SIZE_, /* PMCCNTR, if PMUSERENR allows it */
	PMCYC_READ_TIMER_ONLY_ = 34 * PMCYC_ENTRY_SIZE_,
	PMCYC_CHECK_EVENT_ACCESS_ = 1 << 16 /* a flag: first test PMUSERENR's bit for events */
};

/* Makes the check of the word always pass, for a source that has no such word. */
static inline void pmcyc_watch_nothing_(struct pmcyc_reader_ *reader)
{
	reader->word = &reader->expected;
}

/*
 * Calls a routine, after defining it if this translation unit has not done so yet. The routine
 * takes the reader in x14, and returns the cycles in x16 and any ticks in x17. "before" and "after"
 * are the instructions to run just before and after the read of the counter. "unpaged" also runs
 * after that read, but only for the two methods that have no page from the kernel.
 *
 * The word is checked again after the read, so an interrupt lies either wholly before a reading
 * or wholly after it. "hint #34", "hint #36" and "hint #38" are BTI's landing pads, and no-ops
 * on other cores. The abort address needs one, as a preemption can come just after the "br".
 */
/* clang-format off */
#define PMCYC_CALL_ROUTINE_(name, before, after, unpaged)                           \
	".ifndef " name "\n"                                                        \
	".pushsection .data.rel.ro, \"aw\"\n"                                       \
	".balign 32\n"                                                              \
	".L" name "_rseq_cs: .xword 0, 1f, 7f - 1f, 8f\n"                           \
	".popsection\n"                                                             \
	".pushsection .text." name ", \"ax\"\n"                                     \
	".balign 64\n"                                                              \
	".type " name ", %%function\n"                                              \
	name ": hint #34\n"                                                         \
	"ldp x10, x11, [x14]\n" /* owner, rseq_cs */                                \
	"ldr x10, [x10]\n"                                                          \
	"mrs x12, tpidr_el0\n"                                                      \
	"cmp x10, x12\n"                                                            \
	"b.ne 9f\n"                                                                 \
	"ldp x12, x13, [x14, #16]\n" /* word, expected */                           \
	"adrp x10, .L" name "_rseq_cs\n"                                            \
	"add x10, x10, :lo12:.L" name "_rseq_cs\n"                                  \
	"str x10, [x11]\n"                                                          \
	"1: ldr x10, [x12]\n" /* the critical section begins */                     \
	"cmp x10, x13\n"                                                            \
	"b.ne 8f\n"                                                                 \
	"ldp x15, x10, [x14, #32]\n" /* method, base */                             \
	before                                                                      \
	"cbnz x15, 3f\n"                                                            \
	"mrs x16, pmccntr_el0\n"                                                    \
	"2: " after                                                                 \
	"str xzr, [x11]\n"                                                          \
	"ldr x10, [x12]\n"                                                          \
	"cmp x10, x13\n"                                                            \
	"csel x16, x16, xzr, eq\n"                                                  \
	"ret\n"                                                                     \
	"3: tbz x15, #16, 4f\n" /* PMCYC_CHECK_EVENT_ACCESS_ */                     \
	"mrs x16, pmuserenr_el0\n"                                                  \
	"tbz x16, #3, 8f\n"                                                         \
	"4: adr x16, 5f - 16\n"                                                     \
	"add x16, x16, w15, uxth\n"                                                 \
	"br x16\n"                                                                  \
	"5:\n" /* the jump table: each counter has an instruction of its own */     \
	".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,"     \
	"24,25,26,27,28,29,30\n"                                                    \
	"hint #36; mrs x16, pmevcntr\\n\\()_el0; add x16, x10, w16, sxtw; b 2b\n"   \
	".endr\n"                                                                   \
	"hint #36; mrs x16, pmccntr_el0; add x16, x10, w16, sxtw; b 2b\n"           \
	"hint #36; mrs x16, pmuserenr_el0; tbz x16, #2, 8f; b 6f\n"                 \
	"hint #36; mov x16, #1 << 63; b 61f\n"                                      \
	"6: mrs x16, pmccntr_el0\n"                                                 \
	"61: " unpaged                                                              \
	"b 2b\n"                                                                    \
	"7: .inst 0xd428bc00\n" /* the critical section ends; glibc's signature */  \
	"8: hint #38\n"                                                             \
	"str xzr, [x11]\n"                                                          \
	"9: mov x16, #0\n"                                                          \
	"ret\n"                                                                     \
	".size " name ", . - " name "\n"                                            \
	".popsection\n"                                                             \
	".endif\n"                                                                  \
	"mov x14, %[reader]\n"                                                      \
	"bl " name "\n"

/*
 * The start of a span: a barrier, the timer, and the counter. The checks come before the
 * barrier, so that their cache misses cannot lie between the timer and the counter.
 */
#define PMCYC_READ_FIRST_                                                           \
	PMCYC_CALL_ROUTINE_("pmcyc_read_first", "isb\nmrs x17, cntvct_el0\n", "",   \
			    "ldp x15, x10, [x14, #48]\n" /* clean_at, longest_gap */ \
			    "sub x15, x17, x15\ncmp x15, x10\nb.hi 8f\n")

/* The end of a span. Nothing may precede the barrier, or it would overlap the user's work. */
#define PMCYC_READ_LAST_ \
	"isb\n" PMCYC_CALL_ROUTINE_("pmcyc_read_last", "", "mrs x17, cntvct_el0\n", "")

/*
 * Reads only the counter. Without a page from the kernel it reads the timer too, because the time
 * may be needed to rule out a context switch.
 */
#define PMCYC_READ_COUNT_ PMCYC_CALL_ROUTINE_("pmcyc_read_count", "", "", "mrs x17, cntvct_el0\n")
#define PMCYC_READ_ORDERED_COUNT_ "isb\n" PMCYC_READ_COUNT_

#define PMCYC_ROUTINE_CLOBBERS_ \
	"x10", "x11", "x12", "x13", "x14", "x15", "x16", "x17", "x30", "cc", "memory"

#if PMCYC_HAVE_COUNTER
/* Makes one of those four reads through the reader "from", into a struct pmcyc_reading_. */
#define PMCYC_TRY_READ_(read, from, into)                                           \
	__asm__ __volatile__(read "mov %0, x16\nmov %1, x17"                        \
			     : "=r"((into).cycles), "=r"((into).ticks)              \
			     : [reader] "r"(from) : PMCYC_ROUTINE_CLOBBERS_)

/*
 * Both readings of a span that has nothing in it. The "cbz" stands for the test that
 * pmcyc_begin() makes of its reading. No compiler can put less between the two reads, so
 * subtracting this span never makes a real one too short.
 */
#define PMCYC_TRY_EMPTY_SPAN_(from, first, last)                                               \
	__asm__ __volatile__(PMCYC_READ_FIRST_ "mov %0, x16\nmov %1, x17\ncbz %0, 0f\n0: isb\n" \
			     PMCYC_READ_LAST_ "mov %2, x16\nmov %3, x17"                       \
			     : "=&r"((first).cycles), "=&r"((first).ticks),                    \
			       "=&r"((last).cycles), "=&r"((last).ticks)                       \
			     : [reader] "r"(from) : PMCYC_ROUTINE_CLOBBERS_)
#else
/* Other architectures have only the source "clock", which no routine can read. */
#define PMCYC_TRY_READ_(read, from, into) ((void)(from), (into).cycles = (into).ticks = 0)
#define PMCYC_TRY_EMPTY_SPAN_(from, first, last) (PMCYC_TRY_READ_(, from, first), (last) = (first))
#endif
/* clang-format on */

#endif
