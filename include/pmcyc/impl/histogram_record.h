/* SPDX-License-Identifier: MIT */
/* Recording into a histogram. All of it is inlined. */
#ifndef PMCYC_IMPL_HISTOGRAM_RECORD_H
#define PMCYC_IMPL_HISTOGRAM_RECORD_H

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

PMCYC_INLINE_ size_t pmcyc_hist_bucket_(uint64_t value)
{
	const uint64_t shift =
		63 - PMCYC_HIST_BITS_ - (uint64_t)__builtin_clzll(value | 1U << PMCYC_HIST_BITS_);

	return (size_t)((shift << PMCYC_HIST_BITS_) + (value >> shift));
}

PMCYC_HOT_ void pmcyc_hist_record(struct pmcyc_hist *h, uint64_t value)
{
	pmcyc_store_max_(&h->max_, value);
	pmcyc_store_max_(&h->inverse_min_, ~value);
	pmcyc_add_(&h->sum_, value);
	pmcyc_add_(&h->buckets_[pmcyc_hist_bucket_(value)], 1);
}

PMCYC_HOT_ void pmcyc_hist_record_span(struct pmcyc_hist *h, struct pmcyc_span span)
{
	if (PMCYC_LIKELY_(!(span.flags & PMCYC_SPOILED)))
		pmcyc_hist_record(h, span.cycles);
	else
		pmcyc_add_(&h->spoiled_, 1);
}

#endif
