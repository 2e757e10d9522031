/* SPDX-License-Identifier: MIT */
/*
 * Noticing, without a system call, that the thread has left its CPU.
 *
 * The kernel clears the word rseq_cs in glibc's rseq area at a context switch
 * or a signal. A clock points that word at an empty critical section of its
 * own. While the word keeps that value, there has been no switch. Once it has
 * another, the clock asks the kernel for the thread's count of switches, so other
 * users of rseq cause no false flag. Without rseq, the clock asks every time. It
 * also does on kernels that leave the word alone at a switch inside a system
 * call, unless the module makes them clear it.
 */
#ifndef PMCYC_IMPL_RSEQ_H
#define PMCYC_IMPL_RSEQ_H

#if PMCYC_HAVE_THREAD_POINTER_

extern const ptrdiff_t pmcyc_rseq_offset_ __asm__("__rseq_offset") __attribute__((weak));
extern const unsigned int pmcyc_rseq_size_ __asm__("__rseq_size") __attribute__((weak));

enum {
	PMCYC_RSEQ_CS_ = 8, /* the offset in struct rseq; cpu_id comes just before */

	/* struct rseq_cs, in 64-bit words. */
	PMCYC_RSEQ_START_IP_ = 1,
	PMCYC_RSEQ_ABORT_IP_ = 3,
	PMCYC_RSEQ_WORDS_ = 4
};

/* glibc's. The kernel wants it just before a critical section's abort address. */
#define PMCYC_RSEQ_SIGNATURE_ (PMCYC_HAVE_COUNTER ? UINT64_C(0xd428bc00) : UINT64_C(0x53053053))

/*
 * The kernel reads our struct rseq_cs, and kills a thread that points at a bad one.
 * So it has a page of its own, which outlives a clock that is never closed and
 * a library that is unloaded.
 */
static inline int pmcyc_rseq_open_(struct pmcyc_clock *c)
{
	/* Every C library keeps something readable here. */
	c->rseq_word_offset = PMCYC_HAVE_COUNTER ? -8 : 0;
	c->owner = (uintptr_t *)pmcyc_map_(-1);
	if (!c->owner)
		return -ENOMEM;
	if (!&pmcyc_rseq_size_ || !pmcyc_rseq_size_)
		return 0;

	c->has_rseq = 1;
	c->rseq_cs = (uint64_t *)pmcyc_map_(-1);
	if (!c->rseq_cs)
		return -ENOMEM;
	c->rseq_cs[PMCYC_RSEQ_WORDS_] = PMCYC_RSEQ_SIGNATURE_ << 32 | PMCYC_RSEQ_SIGNATURE_;
	c->rseq_cs[PMCYC_RSEQ_START_IP_] = (uintptr_t)&c->rseq_cs[PMCYC_RSEQ_WORDS_ + 1];
	c->rseq_cs[PMCYC_RSEQ_ABORT_IP_] = c->rseq_cs[PMCYC_RSEQ_START_IP_];
	c->rseq_word_offset = pmcyc_rseq_offset_ + PMCYC_RSEQ_CS_;
	return 0;
}

PMCYC_INLINE_ int pmcyc_rseq_is_set_(const struct pmcyc_clock *c)
{
	return c->rseq_cs && *pmcyc_rseq_word_(c) == (uintptr_t)c->rseq_cs;
}

/* Points the word at our section. Returns the CPU's number, or a negative value if this thread has no rseq. */
static inline int32_t pmcyc_rseq_set_(const struct pmcyc_clock *c)
{
	volatile uint64_t *word = pmcyc_rseq_word_(c);
	const volatile int32_t *cpu = (const volatile int32_t *)word - 1;

	if (!c->has_rseq || *cpu < 0)
		return -1;
	if (c->rseq_cs)
		*word = (uintptr_t)c->rseq_cs;
	return *cpu;
}

static inline void pmcyc_rseq_stop_using_(struct pmcyc_clock *c)
{
	if (pmcyc_rseq_is_set_(c))
		*pmcyc_rseq_word_(c) = 0;
	pmcyc_unmap_(c->rseq_cs);
	c->rseq_cs = NULL;
	c->inline_rseq_value = PMCYC_NEVER_INLINE_;
}

/*
 * Tests whether the kernel clears the word when the thread sleeps: twice, as a
 * preemption might clear it once. If not, the clock uses system calls instead.
 */
static inline void pmcyc_rseq_test_(struct pmcyc_clock *c)
{
	struct pmcyc_timespec_ nap = { 0, 10000 };
	int cleared = 0;

	for (int tries = 0; tries < 8 && cleared < 2 && pmcyc_rseq_set_(c) >= 0; tries++) {
		const uint32_t before = pmcyc_switches_();

		pmcyc_sys_(SYS_nanosleep, (long)&nap, 0, 0, 0, 0);
		if (pmcyc_switches_() == before)
			nap.nsec *= 2;
		else if (pmcyc_rseq_is_set_(c))
			break;
		else
			cleared++;
	}
	if (cleared < 2)
		pmcyc_rseq_stop_using_(c);
}

static inline int pmcyc_owned_(const struct pmcyc_clock *c)
{
	return c->owner[PMCYC_OWNER_THREAD_] == (uintptr_t)pmcyc_thread_();
}

static inline int pmcyc_forked_(const struct pmcyc_clock *c)
{
	return !c->owner[PMCYC_OWNER_THREAD_];
}

static inline void pmcyc_set_owner_(struct pmcyc_clock *c)
{
	c->shared |= (uint8_t)!pmcyc_forked_(c);
	c->owner[PMCYC_OWNER_THREAD_] = (uintptr_t)pmcyc_thread_();
}

static inline void pmcyc_rseq_close_(struct pmcyc_clock *c)
{
	if (!c->owner)
		return;
	if (pmcyc_rseq_is_set_(c))
		*pmcyc_rseq_word_(c) = 0;
	/* Another thread may still point at our struct rseq_cs: then it stays mapped. */
	if (!c->shared && (pmcyc_owned_(c) || pmcyc_forked_(c)))
		pmcyc_unmap_(c->rseq_cs);
	pmcyc_unmap_(c->owner);
}

#else

static inline int pmcyc_rseq_open_(struct pmcyc_clock *c __attribute__((unused)))
{
	return 0;
}

static inline int pmcyc_rseq_is_set_(const struct pmcyc_clock *c __attribute__((unused)))
{
	return 0;
}

static inline int32_t pmcyc_rseq_set_(const struct pmcyc_clock *c __attribute__((unused)))
{
	return -1;
}

static inline void pmcyc_rseq_stop_using_(struct pmcyc_clock *c __attribute__((unused)))
{
}

static inline void pmcyc_rseq_test_(struct pmcyc_clock *c __attribute__((unused)))
{
}

static inline int pmcyc_owned_(const struct pmcyc_clock *c __attribute__((unused)))
{
	return 1;
}

static inline void pmcyc_set_owner_(struct pmcyc_clock *c __attribute__((unused)))
{
}

static inline void pmcyc_rseq_close_(struct pmcyc_clock *c __attribute__((unused)))
{
}

#endif

#endif
