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
#include "types/histogram.h"

/* Empties it. */
PMCYC_API_ void pmcyc_hist_init(struct pmcyc_hist *h);

/* Takes no lock, and cannot fail. */
PMCYC_HOT_ void pmcyc_hist_record(struct pmcyc_hist *h, uint64_t value);

/* Records a span's cycles, or only counts it if it migrated or was preempted. */
PMCYC_HOT_ void pmcyc_hist_record_span(struct pmcyc_hist *h, struct pmcyc_span span);

/* Adds "from" to "into", which the caller must be the writer of. */
PMCYC_API_ void pmcyc_hist_merge(struct pmcyc_hist *into, const struct pmcyc_hist *from);

/* How many values were recorded. */
PMCYC_API_ uint64_t pmcyc_hist_count(const struct pmcyc_hist *h);

/* How many values were below a limit, which is rounded down by up to 1.6% unless a power of 2. */
PMCYC_API_ uint64_t pmcyc_hist_count_below(const struct pmcyc_hist *h, uint64_t limit);

/* The spans that pmcyc_hist_record_span() left out. */
PMCYC_API_ uint64_t pmcyc_hist_spoiled(const struct pmcyc_hist *h);

/* This and the rest give 0 for an empty histogram. Both extremes are exact. */
PMCYC_API_ uint64_t pmcyc_hist_max(const struct pmcyc_hist *h);

PMCYC_API_ uint64_t pmcyc_hist_min(const struct pmcyc_hist *h);

/* Exact, unless the values add up to more than 64 bits hold: then within 0.8%. */
PMCYC_API_ double pmcyc_hist_mean(const struct pmcyc_hist *h);

/* The least value that "percent" of the values, from 0 to 100, do not exceed. */
PMCYC_API_ uint64_t pmcyc_hist_percentile(const struct pmcyc_hist *h, double percent);

#if PMCYC_WITH_HOT_
#include "impl/histogram_record.h"
#endif
#if PMCYC_WITH_COLD_
#include "impl/histogram_read.h"
#endif

#endif
