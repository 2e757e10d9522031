/* SPDX-License-Identifier: MIT */
/*
 * Noticing, without a system call, that the thread has left its CPU.
 *
 * The kernel clears the word rseq_cs in glibc's rseq area at a context switch
 * or a signal. A clock points that word at its page. While the word points there,
 * or at the page of another clock with the same key, there has been no switch.
 * Otherwise the clock asks the kernel for the thread's count of switches, so other
 * users of rseq cause no false flag. Without rseq, the clock asks every time. It
 * also does on kernels that leave the word alone at a switch inside a system
 * call, unless the module makes them clear it.
 */
#ifndef PMCYC_IMPL_RSEQ_H
#define PMCYC_IMPL_RSEQ_H

static inline void pmcyc_stop_inline_reads_(struct pmcyc_page_ *page)
{
	for (int read = 0; read < PMCYC_READS_; read++)
		__atomic_store_n(&page->reads[read].code, 0, __ATOMIC_RELAXED);
}

/* Makes the critical section empty. The kernel may read it meanwhile, hence the order. */
static inline void pmcyc_drop_routines_(struct pmcyc_page_ *page)
{
	page->routines = NULL;
	page->read_first = page->read_last = NULL;
	pmcyc_stop_inline_reads_(page);
	page->length = 0;
	__atomic_thread_fence(__ATOMIC_RELEASE);
	page->abort = (uintptr_t)(&page->signature + 1);
	__atomic_store_n(&page->listed_at, NULL, __ATOMIC_RELEASE);
}

static inline int pmcyc_pages_are_mapped_(const struct pmcyc_clock *c)
{
	return c->owner != &c->page->spare_owner;
}

/* Gets the clock's two pages. If they cannot be mapped, it goes on with no rseq and no perf. */
static inline int pmcyc_map_pages_(struct pmcyc_clock *c)
{
	uintptr_t *owner = (uintptr_t *)pmcyc_map_(-1);
	struct pmcyc_page_ *page = owner ? (struct pmcyc_page_ *)pmcyc_map_(-1) : NULL;

	if (!page) {
		const int saved = errno;

		pmcyc_unmap_(owner);
		c->page = (struct pmcyc_page_ *)calloc(1, sizeof(*page));
		c->owner = c->page ? &c->page->spare_owner : NULL;
		errno = saved;
		return c->page ? 0 : -ENOMEM;
	}
	page->self = page->key = (uintptr_t)page;
	page->owner = owner;
	pmcyc_drop_routines_(page);
	c->owner = owner;
	c->page = page;
#if PMCYC_HAVE_THREAD_POINTER_
	page->signature = PMCYC_RSEQ_SIGNATURE_ << 32 | PMCYC_RSEQ_SIGNATURE_;
	c->uses_rseq = c->rseq_tells = pmcyc_rseq_word_() != NULL;
#endif
	return 0;
}

#if PMCYC_HAVE_THREAD_POINTER_

/* Whether the word shows no switch since this clock last set it. */
PMCYC_INLINE_ int pmcyc_rseq_is_set_(const struct pmcyc_clock *c)
{
	const volatile uint64_t *word = c->uses_rseq ? pmcyc_rseq_word_() : NULL;
	const uint64_t value = word ? *word : 0;

	/* Any critical section can be read. At such an address, so can the word after it. */
	return value && value % 64 == 0 && pmcyc_page_of_(value)->key == c->page->key;
}

/*
 * Points the word at our page, with a key that no other clock has. Returns the
 * CPU's number, or a negative value if this thread has no rseq.
 */
static inline int32_t pmcyc_rseq_set_(const struct pmcyc_clock *c)
{
	volatile uint64_t *word = c->uses_rseq ? pmcyc_rseq_word_() : NULL;

	if (!word)
		return -1;
	c->page->key = (uintptr_t)c->page;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	*word = (uintptr_t)c->page;
	return ((const volatile int32_t *)word)[-1];
}

/*
 * Tests whether the kernel clears the word when the thread sleeps: twice, as a
 * preemption might clear it once. If not, the clock uses system calls instead.
 * In a busy virtual machine, many short sleeps in a row can end with no context switch.
 */
static inline void pmcyc_rseq_test_(struct pmcyc_clock *c)
{
	struct pmcyc_timespec_ nap = { 0, 10000 };
	int cleared = 0;

	/* Such a kernel would pass only for as long as some other clock holds the module. */
	if (c->source != PMCYC_SOURCE_MODULE && pmcyc_file_says_1_(PMCYC_SYSFS "/helps_rseq"))
		c->rseq_tells = 0;
	for (int tries = 0; c->rseq_tells && tries < 24 && cleared < 2; tries++) {
		const int64_t before = (pmcyc_rseq_set_(c), pmcyc_switches_());

		pmcyc_sys_(SYS_nanosleep, (long)&nap, 0, 0, 0, 0);
		if (before >= 0 && pmcyc_switches_() == before)
			nap.nsec *= nap.nsec < 300000 ? 2 : 1;
		else if (pmcyc_rseq_is_set_(c))
			break;
		else
			cleared++;
	}
	c->rseq_tells = cleared == 2;
}

PMCYC_INLINE_ int pmcyc_owned_(const struct pmcyc_clock *c)
{
	return *c->owner == (uintptr_t)pmcyc_thread_();
}

static inline int pmcyc_forked_(const struct pmcyc_clock *c)
{
	return !*c->owner;
}

static inline void pmcyc_set_owner_(struct pmcyc_clock *c)
{
	c->shared |= (uint8_t)(!pmcyc_forked_(c) && !pmcyc_owned_(c));
	*c->owner = (uintptr_t)pmcyc_thread_();
}

static inline void pmcyc_unmap_pages_(struct pmcyc_clock *c, int is_unlisted)
{
	volatile uint64_t *word = pmcyc_rseq_word_();

	if (word && *word == (uintptr_t)c->page)
		*word = 0;
	/* Another thread's word may still point at the page: then it stays mapped. */
	if (is_unlisted && !c->shared && (pmcyc_owned_(c) || pmcyc_forked_(c)))
		pmcyc_unmap_(c->page);
	else
		pmcyc_drop_routines_(c->page);
	pmcyc_unmap_(c->owner);
}

#else

static inline int pmcyc_rseq_is_set_(const struct pmcyc_clock *c __attribute__((unused)))
{
	return 0;
}

static inline int32_t pmcyc_rseq_set_(const struct pmcyc_clock *c __attribute__((unused)))
{
	return -1;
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

static inline void pmcyc_unmap_pages_(struct pmcyc_clock *c,
				      int is_unlisted __attribute__((unused)))
{
	pmcyc_unmap_(c->page);
	pmcyc_unmap_(c->owner);
}

#endif

#endif
