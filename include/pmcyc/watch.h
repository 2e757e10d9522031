/* SPDX-License-Identifier: MIT */
/*
 * Private: noticing, without a system call, that the thread has left its CPU.
 *
 * The kernel clears the word rseq_cs in glibc's rseq area at a context switch
 * or a signal. A clock points that word at an empty critical section of its
 * own. While the word still does, nothing has happened. Once it does not, the
 * clock asks the kernel what has, so other users of rseq cause no false flag.
 * Without rseq the word never matches, and the clock always asks. So it does on
 * kernels that skip switches inside system calls, unless the module mends that.
 */
#ifndef PMCYC_WATCH_H
#define PMCYC_WATCH_H

#include "clock.h"

#if PMCYC_HAVE_COUNTER || (defined(__x86_64__) && defined(__LP64__))
#define PMCYC_HAVE_WATCH_ 1
#else
#define PMCYC_HAVE_WATCH_ 0
#endif

/* No pointer has this value. */
#define PMCYC_NO_KEY_ UINT64_C(0x706d637963ffffff)

/*
 * The words at c->owner, which fork wipes. Each holds a thread pointer: that of
 * the clock's thread, and the same if that thread can read perf's counter.
 */
enum pmcyc_owner_ {
	PMCYC_OWNER_THREAD_,
	PMCYC_OWNER_PERF_
};

#if PMCYC_HAVE_WATCH_

extern const ptrdiff_t pmcyc_rseq_offset_ __asm__("__rseq_offset") __attribute__((weak));
extern const unsigned int pmcyc_rseq_size_ __asm__("__rseq_size") __attribute__((weak));

enum {
	PMCYC_MAP_SIZE_ = 64, /* the kernel rounds it up to a page */
	PMCYC_MADV_WIPEONFORK_ = 18,
	PMCYC_RSEQ_CS_ = 8 /* the offset in struct rseq; cpu_id comes just before */
};

PMCYC_INLINE_ char *pmcyc_thread_(void)
{
#if PMCYC_HAVE_COUNTER
	return (char *)__builtin_thread_pointer();
#else
	char *self;

	__asm__("mov %%fs:0, %0" : "=r"(self));
	return self;
#endif
}

PMCYC_INLINE_ volatile uint64_t *pmcyc_watched_(const struct pmcyc_clock *c)
{
	return (volatile uint64_t *)(void *)(pmcyc_thread_() + c->watch_offset);
}

/* Maps one page: of fd for reading, or a fresh one if fd is -1. Null if it cannot. */
static inline void *pmcyc_map_(int fd)
{
	const long address = fd < 0 ? pmcyc_sys_(SYS_mmap, 0, PMCYC_MAP_SIZE_, 3, 0x22, -1) :
				      pmcyc_sys_(SYS_mmap, 0, PMCYC_MAP_SIZE_, 1, 0x01, fd);

	return address < 0 ? NULL : (void *)address; /* NOLINT(performance-no-int-to-ptr) */
}

static inline void pmcyc_unmap_(const void *page)
{
	if (page)
		pmcyc_sys_(SYS_munmap, (long)page, PMCYC_MAP_SIZE_, 0, 0, 0);
}

/*
 * The kernel reads the descriptor, and kills a thread that points at a bad one.
 * So it has a page of its own, which outlives a clock that is never closed and
 * a library that is unloaded.
 */
static inline int pmcyc_watch_open_(struct pmcyc_clock *c)
{
	const uint64_t glibc_signature = PMCYC_HAVE_COUNTER ? 0xd428bc00U : 0x53053053U;

	/* Every C library keeps something readable here. */
	c->watch_offset = PMCYC_HAVE_COUNTER ? -8 : 0;
	c->owner = (uintptr_t *)pmcyc_map_(-1);
	if (!c->owner)
		return -ENOMEM;
	if (!&pmcyc_rseq_size_ || !pmcyc_rseq_size_)
		return 0;

	c->has_rseq = 1;
	c->descriptor = (uint64_t *)pmcyc_map_(-1);
	if (!c->descriptor)
		return -ENOMEM;
	/* struct rseq_cs: start_ip and abort_ip, which must follow the signature. */
	c->descriptor[1] = c->descriptor[3] = (uintptr_t)&c->descriptor[5];
	c->descriptor[4] = glibc_signature << 32 | glibc_signature;
	c->watch_offset = pmcyc_rseq_offset_ + PMCYC_RSEQ_CS_;
	return 0;
}

/* Fails if the kernel cannot tell a forked child apart. */
static inline int pmcyc_wipe_on_fork_(void *page)
{
	return (int)pmcyc_sys_(SYS_madvise, (long)page, PMCYC_MAP_SIZE_, PMCYC_MADV_WIPEONFORK_, 0,
			       0);
}

PMCYC_INLINE_ int pmcyc_armed_(const struct pmcyc_clock *c)
{
	return c->descriptor && *pmcyc_watched_(c) == (uintptr_t)c->descriptor;
}

/* Returns the CPU's number, or a negative value if this thread has no rseq. */
static inline int32_t pmcyc_arm_(const struct pmcyc_clock *c)
{
	volatile uint64_t *word = pmcyc_watched_(c);
	const volatile int32_t *cpu = (const volatile int32_t *)word - 1;

	if (!c->has_rseq || *cpu < 0)
		return -1;
	if (c->descriptor)
		*word = (uintptr_t)c->descriptor;
	return *cpu;
}

static inline void pmcyc_watch_give_up_(struct pmcyc_clock *c)
{
	if (pmcyc_armed_(c))
		*pmcyc_watched_(c) = 0;
	pmcyc_unmap_(c->descriptor);
	c->descriptor = NULL;
	c->module_key = PMCYC_NO_KEY_;
}

/* Gives up the descriptor unless two naps clear the word: one might by chance. */
static inline void pmcyc_watch_test_(struct pmcyc_clock *c)
{
	struct pmcyc_timespec_ nap = { 0, 10000 };
	int cleared = 0;

	for (int tries = 0; tries < 8 && cleared < 2 && pmcyc_arm_(c) >= 0; tries++) {
		const uint32_t before = pmcyc_switches_();

		pmcyc_sys_(SYS_nanosleep, (long)&nap, 0, 0, 0, 0);
		if (pmcyc_switches_() == before)
			nap.nsec *= 2;
		else if (pmcyc_armed_(c))
			break;
		else
			cleared++;
	}
	if (cleared < 2)
		pmcyc_watch_give_up_(c);
}

static inline int pmcyc_owned_(const struct pmcyc_clock *c)
{
	return c->owner[PMCYC_OWNER_THREAD_] == (uintptr_t)pmcyc_thread_();
}

static inline int pmcyc_forked_(const struct pmcyc_clock *c)
{
	return !c->owner[PMCYC_OWNER_THREAD_];
}

static inline void pmcyc_adopt_(struct pmcyc_clock *c)
{
	c->shared |= (uint8_t)!pmcyc_forked_(c);
	c->owner[PMCYC_OWNER_THREAD_] = (uintptr_t)pmcyc_thread_();
}

static inline void pmcyc_watch_close_(struct pmcyc_clock *c)
{
	if (!c->owner)
		return;
	if (pmcyc_armed_(c))
		*pmcyc_watched_(c) = 0;
	/* Another thread may still point at the descriptor: then it must stay. */
	if (!c->shared && (pmcyc_owned_(c) || pmcyc_forked_(c)))
		pmcyc_unmap_(c->descriptor);
	pmcyc_unmap_(c->owner);
}

#else

static inline int pmcyc_watch_open_(struct pmcyc_clock *c __attribute__((unused)))
{
	return 0;
}

static inline int pmcyc_armed_(const struct pmcyc_clock *c __attribute__((unused)))
{
	return 0;
}

static inline int32_t pmcyc_arm_(const struct pmcyc_clock *c __attribute__((unused)))
{
	return -1;
}

static inline void pmcyc_watch_give_up_(struct pmcyc_clock *c __attribute__((unused)))
{
}

static inline void pmcyc_watch_test_(struct pmcyc_clock *c __attribute__((unused)))
{
}

static inline int pmcyc_owned_(const struct pmcyc_clock *c __attribute__((unused)))
{
	return 1;
}

static inline void pmcyc_adopt_(struct pmcyc_clock *c __attribute__((unused)))
{
}

static inline void pmcyc_watch_close_(struct pmcyc_clock *c __attribute__((unused)))
{
}

#endif

#endif
