/* SPDX-License-Identifier: MIT */
/* Identifying the calling thread, and finding its rseq area, with no system call. */
#ifndef PMCYC_IMPL_THREAD_H
#define PMCYC_IMPL_THREAD_H

#include "system.h"

/* glibc 2.35 and later define these two. With any other C library, their addresses are null. */
extern const ptrdiff_t pmcyc_rseq_offset_ __asm__("__rseq_offset") __attribute__((weak));
extern const unsigned int pmcyc_rseq_size_ __asm__("__rseq_size") __attribute__((weak));

/* The offset of rseq_cs in struct rseq. The field cpu_id comes just before it. */
#define PMCYC_RSEQ_CS_ 8

/* glibc's signature, which the kernel expects just before a critical section's abort address. */
#define PMCYC_RSEQ_SIGNATURE_ (PMCYC_HAVE_COUNTER ? UINT32_C(0xd428bc00) : UINT32_C(0x53053053))

/* The thread pointer. On architectures where we cannot read it, every thread gets 1. */
PMCYC_INLINE_ uintptr_t pmcyc_thread_(void)
{
	uintptr_t self = 1;

#if PMCYC_HAVE_COUNTER
	self = (uintptr_t)__builtin_thread_pointer();
#elif defined(__x86_64__) && defined(__LP64__)
	__asm__("mov %%fs:0, %0" : "=r"(self));
#endif
	return self;
}

/*
 * Maps a page that holds the calling thread's thread pointer, and that a forked child finds
 * zeroed. One comparison then detects both another thread and a fork. Returns null on failure.
 */
static inline uintptr_t *pmcyc_map_owner_(void)
{
	uintptr_t *owner = (uintptr_t *)pmcyc_map_(-1, 0);

	if (!owner ||
	    pmcyc_sys_(SYS_madvise, (long)owner, PMCYC_MAP_SIZE_, PMCYC_MADV_WIPEONFORK_, 0, 0)) {
		pmcyc_unmap_(owner);
		return NULL;
	}
	*owner = pmcyc_thread_();
	return owner;
}

/* The field rseq_cs in this thread's rseq area, or "otherwise" if the thread has no rseq. */
PMCYC_OUTLINE_ volatile uint64_t *pmcyc_rseq_cs_(volatile uint64_t *otherwise)
{
	volatile uint64_t *rseq_cs;

	if (pmcyc_thread_() == 1 || !&pmcyc_rseq_size_ || !pmcyc_rseq_size_)
		return otherwise;
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	rseq_cs = (volatile uint64_t *)(pmcyc_thread_() + (uintptr_t)pmcyc_rseq_offset_ +
					PMCYC_RSEQ_CS_);
	/* cpu_id is negative if registering the area has failed. */
	return ((const volatile int32_t *)rseq_cs)[-1] < 0 ? otherwise : rseq_cs;
}

/* The number of the CPU that the thread runs on, or -1 if the kernel does not say. */
static inline int32_t pmcyc_cpu_(void)
{
	const volatile uint64_t *rseq_cs = pmcyc_rseq_cs_(NULL);
	int32_t cpu = rseq_cs ? ((const volatile int32_t *)rseq_cs)[-1] : -1;

	if (!rseq_cs)
		pmcyc_sys_(SYS_getcpu, (long)&cpu, 0, 0, 0, 0);
	return cpu;
}

/*
 * Whether the program runs under Valgrind, which cannot execute the instructions that read the PMU.
 * The assembler code is a Valgrind client request, and does nothing outside Valgrind.
 */
static inline int pmcyc_under_valgrind_(void)
{
	uint64_t answer = 0;

#if PMCYC_HAVE_COUNTER
	const uint64_t running_on_valgrind[6] = { 0x1001, 0, 0, 0, 0, 0 };

	__asm__ __volatile__("mov x3, #0\nmov x4, %1\n"
			     ".irp bits, 3, 13, 51, 61\nror x12, x12, #\\bits\n.endr\n"
			     "orr x10, x10, x10\nmov %0, x3"
			     : "=r"(answer)
			     : "r"(running_on_valgrind)
			     : "x3", "x4", "cc", "memory");
#endif
	return answer != 0;
}

#endif
