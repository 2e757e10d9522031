/* SPDX-License-Identifier: MIT */
/*
 * A latency histogram for hot paths: 30 KiB, any 64-bit value, and every
 * percentile within 0.8%. Values below 128 are exact.
 *
 * A histogram of zero bytes is empty. One thread records into it; any other may
 * read or merge it meanwhile, and may miss the latest records.
 */
#ifndef PMCYC_HISTOGRAM_H
#define PMCYC_HISTOGRAM_H

#include <string.h>

#include "clock.h"

enum {
	PMCYC_HIST_BITS_ = 6, /* each power of two has this many bits' worth of buckets */
	PMCYC_HIST_BUCKETS_ = (65 - PMCYC_HIST_BITS_) << PMCYC_HIST_BITS_
};

/* All of it is private. */
struct pmcyc_hist {
	uint64_t buckets_[PMCYC_HIST_BUCKETS_];
	uint64_t sum_, max_, inverse_min_, spoiled_, reserved_[4];
};

PMCYC_INLINE_ uint64_t pmcyc_peek_(const uint64_t *word)
{
	return __atomic_load_n(word, __ATOMIC_RELAXED);
}

/* For a word's only writer, so neither needs to be one atomic step. */
PMCYC_INLINE_ void pmcyc_add_(uint64_t *word, uint64_t amount)
{
	const uint64_t sum = *word + amount;

	__atomic_store_n(word, sum, __ATOMIC_RELAXED);
}

PMCYC_INLINE_ void pmcyc_raise_(uint64_t *word, uint64_t value)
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

static inline uint64_t pmcyc_hist_middle_(size_t bucket)
{
	const size_t row = bucket >> PMCYC_HIST_BITS_, shift = row ? row - 1 : 0;

	return ((uint64_t)(bucket - (shift << PMCYC_HIST_BITS_)) << shift) +
	       (UINT64_C(1) << shift >> 1);
}

static inline void pmcyc_hist_init(struct pmcyc_hist *h)
{
	memset(h, 0, sizeof(*h));
}

PMCYC_INLINE_ void pmcyc_hist_record(struct pmcyc_hist *h, uint64_t value)
{
	pmcyc_raise_(&h->max_, value);
	pmcyc_raise_(&h->inverse_min_, ~value);
	pmcyc_add_(&h->sum_, value);
	pmcyc_add_(&h->buckets_[pmcyc_hist_bucket_(value)], 1);
}

/* Records a span's cycles, or only counts it if it migrated or was preempted. */
PMCYC_INLINE_ void pmcyc_hist_record_span(struct pmcyc_hist *h, struct pmcyc_span span)
{
	if (PMCYC_LIKELY_(!(span.flags & PMCYC_SPOILED)))
		pmcyc_hist_record(h, span.cycles);
	else
		pmcyc_add_(&h->spoiled_, 1);
}

/* Adds "from" to "into", which the caller must be the writer of. */
static inline void pmcyc_hist_merge(struct pmcyc_hist *into, const struct pmcyc_hist *from)
{
	for (size_t i = 0; i < PMCYC_HIST_BUCKETS_; i++)
		pmcyc_add_(&into->buckets_[i], pmcyc_peek_(&from->buckets_[i]));
	pmcyc_add_(&into->sum_, pmcyc_peek_(&from->sum_));
	pmcyc_add_(&into->spoiled_, pmcyc_peek_(&from->spoiled_));
	pmcyc_raise_(&into->max_, pmcyc_peek_(&from->max_));
	pmcyc_raise_(&into->inverse_min_, pmcyc_peek_(&from->inverse_min_));
}

/* How many values were below a limit, which is rounded down by up to 1.6% unless a power of 2. */
static inline uint64_t pmcyc_hist_count_below(const struct pmcyc_hist *h, uint64_t limit)
{
	uint64_t count = 0;

	for (size_t i = pmcyc_hist_bucket_(limit); i > 0; i--)
		count += pmcyc_peek_(&h->buckets_[i - 1]);
	return count;
}

static inline uint64_t pmcyc_hist_count(const struct pmcyc_hist *h)
{
	return pmcyc_hist_count_below(h, UINT64_MAX) +
	       pmcyc_peek_(&h->buckets_[PMCYC_HIST_BUCKETS_ - 1]);
}

/* The spans that pmcyc_hist_record_span() left out. */
static inline uint64_t pmcyc_hist_spoiled(const struct pmcyc_hist *h)
{
	return pmcyc_peek_(&h->spoiled_);
}

/* This and the rest give 0 for an empty histogram. Both extremes are exact. */
static inline uint64_t pmcyc_hist_max(const struct pmcyc_hist *h)
{
	return pmcyc_peek_(&h->max_);
}

static inline uint64_t pmcyc_hist_min(const struct pmcyc_hist *h)
{
	const uint64_t min = ~pmcyc_peek_(&h->inverse_min_), max = pmcyc_hist_max(h);

	return min < max ? min : max;
}

/* Exact, unless the values add up to more than 64 bits hold: then within 0.8%. */
static inline double pmcyc_hist_mean(const struct pmcyc_hist *h)
{
	const double count = (double)pmcyc_hist_count(h);
	double sum = 0;

	for (size_t i = 0; i < PMCYC_HIST_BUCKETS_; i++)
		sum += (double)pmcyc_peek_(&h->buckets_[i]) * (double)pmcyc_hist_middle_(i);
	if (sum < 1.8e19)
		sum = (double)pmcyc_peek_(&h->sum_);
	return count > 0 ? sum / count : 0;
}

/* The least value that "percent" of the values, from 0 to 100, do not exceed. */
static inline uint64_t pmcyc_hist_percentile(const struct pmcyc_hist *h, double percent)
{
	const uint64_t count = pmcyc_hist_count(h);
	const uint64_t min = pmcyc_hist_min(h), max = pmcyc_hist_max(h);
	/* 99.9% of 1,000 is 999, though the product in binary is a little more. */
	const double rank = percent * (double)count / 100 * (1 - 1e-15);
	uint64_t seen = 0, value;
	size_t i = 0;

	if (!(rank > 1))
		return min;
	if (rank > (double)(count - 1))
		return max;
	for (; i < PMCYC_HIST_BUCKETS_ - 1; i++) {
		seen += pmcyc_peek_(&h->buckets_[i]);
		if ((double)seen >= rank)
			break;
	}
	value = pmcyc_hist_middle_(i);
	return value < min ? min : value > max ? max : value;
}

#endif
