/* SPDX-License-Identifier: MIT */
/* Reading and merging histograms. */
#ifndef PMCYC_IMPL_HISTOGRAM_READ_H
#define PMCYC_IMPL_HISTOGRAM_READ_H

#include <string.h>

#include "histogram_record.h"

static inline uint64_t pmcyc_hist_middle_(size_t bucket)
{
	const size_t row = bucket >> PMCYC_HIST_BITS_, shift = row ? row - 1 : 0;

	return ((uint64_t)(bucket - (shift << PMCYC_HIST_BITS_)) << shift) +
	       (UINT64_C(1) << shift >> 1);
}

PMCYC_API_ void pmcyc_hist_init(struct pmcyc_hist *h)
{
	memset(h, 0, sizeof(*h));
}

PMCYC_API_ void pmcyc_hist_merge(struct pmcyc_hist *into, const struct pmcyc_hist *from)
{
	for (size_t i = 0; i < PMCYC_HIST_BUCKETS_; i++)
		pmcyc_add_(&into->buckets_[i], pmcyc_load_(&from->buckets_[i]));
	pmcyc_add_(&into->sum_, pmcyc_load_(&from->sum_));
	pmcyc_add_(&into->spoiled_, pmcyc_load_(&from->spoiled_));
	pmcyc_store_max_(&into->max_, pmcyc_load_(&from->max_));
	pmcyc_store_max_(&into->inverse_min_, pmcyc_load_(&from->inverse_min_));
}

PMCYC_API_ uint64_t pmcyc_hist_count_below(const struct pmcyc_hist *h, uint64_t limit)
{
	uint64_t count = 0;

	for (size_t i = pmcyc_hist_bucket_(limit); i > 0; i--)
		count += pmcyc_load_(&h->buckets_[i - 1]);
	return count;
}

PMCYC_API_ uint64_t pmcyc_hist_count(const struct pmcyc_hist *h)
{
	return pmcyc_hist_count_below(h, UINT64_MAX) +
	       pmcyc_load_(&h->buckets_[PMCYC_HIST_BUCKETS_ - 1]);
}

PMCYC_API_ uint64_t pmcyc_hist_spoiled(const struct pmcyc_hist *h)
{
	return pmcyc_load_(&h->spoiled_);
}

PMCYC_API_ uint64_t pmcyc_hist_max(const struct pmcyc_hist *h)
{
	return pmcyc_load_(&h->max_);
}

PMCYC_API_ uint64_t pmcyc_hist_min(const struct pmcyc_hist *h)
{
	const uint64_t min = ~pmcyc_load_(&h->inverse_min_), max = pmcyc_hist_max(h);

	return min < max ? min : max;
}

PMCYC_API_ double pmcyc_hist_mean(const struct pmcyc_hist *h)
{
	const double count = (double)pmcyc_hist_count(h);
	double sum = 0;

	for (size_t i = 0; i < PMCYC_HIST_BUCKETS_; i++)
		sum += (double)pmcyc_load_(&h->buckets_[i]) * (double)pmcyc_hist_middle_(i);
	if (sum < 1.8e19)
		sum = (double)pmcyc_load_(&h->sum_);
	return count > 0 ? sum / count : 0;
}

PMCYC_API_ uint64_t pmcyc_hist_percentile(const struct pmcyc_hist *h, double percent)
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
		seen += pmcyc_load_(&h->buckets_[i]);
		if ((double)seen >= rank)
			break;
	}
	value = pmcyc_hist_middle_(i);
	return value < min ? min : value > max ? max : value;
}

#endif
