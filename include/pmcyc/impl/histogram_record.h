/* SPDX-License-Identifier: MIT */
/* Recording into a histogram. All of it is inlined. */
#ifndef PMCYC_IMPL_HISTOGRAM_RECORD_H
#define PMCYC_IMPL_HISTOGRAM_RECORD_H

#include "../types/clock.h"
#include "../types/histogram.h"
#include "shared_words.h"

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
