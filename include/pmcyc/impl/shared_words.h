/* SPDX-License-Identifier: MIT */
/* Words that one thread writes while others read them. */
#ifndef PMCYC_IMPL_SHARED_WORDS_H
#define PMCYC_IMPL_SHARED_WORDS_H

#include "base.h"

PMCYC_INLINE_ uint64_t pmcyc_load_(const uint64_t *word)
{
	return __atomic_load_n(word, __ATOMIC_RELAXED);
}

/* Only one thread writes a word, so these two need no atomic read-modify-write. */
PMCYC_INLINE_ void pmcyc_add_(uint64_t *word, uint64_t amount)
{
	const uint64_t sum = *word + amount;

	__atomic_store_n(word, sum, __ATOMIC_RELAXED);
}

PMCYC_INLINE_ void pmcyc_store_max_(uint64_t *word, uint64_t value)
{
	if (!PMCYC_LIKELY_(value <= *word))
		__atomic_store_n(word, value, __ATOMIC_RELAXED);
}

PMCYC_INLINE_ void pmcyc_store_(uint64_t *word, uint64_t value)
{
	__atomic_store_n(word, value, __ATOMIC_RELAXED);
}

/* Orders the accesses around it. ThreadSanitizer has no fences, and gcc warns of that. */
PMCYC_INLINE_ void pmcyc_order_(void)
{
#ifndef __SANITIZE_THREAD__
	__atomic_thread_fence(__ATOMIC_ACQ_REL);
#endif
}

/*
 * Copies a structure word by word. Its fields may have any type, but its size must be a multiple of
 * the size of a word.
 */
static inline void pmcyc_copy_words_(void *to, const void *from, size_t size)
{
	typedef uint64_t __attribute__((__may_alias__)) any_word;

	for (size_t i = 0; i < size / sizeof(uint64_t); i++)
		__atomic_store_n((any_word *)to + i,
				 __atomic_load_n((const any_word *)from + i, __ATOMIC_RELAXED),
				 __ATOMIC_RELAXED);
}

#endif
