/* SPDX-License-Identifier: MIT */
/*
 * A latency histogram for hot paths. It takes 30 KiB, accepts any 64-bit value, and gives every
 * percentile to within 0.8%. Values below 128 are stored exactly.
 *
 * A zeroed structure is an empty histogram. Only one thread may record into a histogram. Other
 * threads may read it or merge from it at the same time, but may miss the latest values.
 */
#ifndef PMCYC_HISTOGRAM_H
#define PMCYC_HISTOGRAM_H

#include <string.h>

#include "clock.h"
#include "types/histogram.h"

/* Empties the histogram. */
PMCYC_API_ void pmcyc_hist_init(struct pmcyc_hist *h);

/* Records one value. Takes no lock, and cannot fail. */
PMCYC_HOT_ void pmcyc_hist_record(struct pmcyc_hist *h, uint64_t value);

/* Records a span's cycles. A span that migrated or was preempted is only counted as spoiled. */
PMCYC_HOT_ void pmcyc_hist_record_span(struct pmcyc_hist *h, struct pmcyc_span span);

/* Adds the values of "from" to "into". No other thread may be writing to "into". */
PMCYC_API_ void pmcyc_hist_merge(struct pmcyc_hist *into, const struct pmcyc_hist *from);

/* How many values were recorded. */
PMCYC_API_ uint64_t pmcyc_hist_count(const struct pmcyc_hist *h);

/*
 * How many values were below "limit". Unless the limit is a power of 2, it is first rounded down by
 * up to 1.6%.
 */
PMCYC_API_ uint64_t pmcyc_hist_count_below(const struct pmcyc_hist *h, uint64_t limit);

/* How many spoiled spans pmcyc_hist_record_span() left out. */
PMCYC_API_ uint64_t pmcyc_hist_spoiled(const struct pmcyc_hist *h);

/*
 * The maximum and the minimum are exact. This function and those below return 0 for an empty
 * histogram.
 */
PMCYC_API_ uint64_t pmcyc_hist_max(const struct pmcyc_hist *h);

PMCYC_API_ uint64_t pmcyc_hist_min(const struct pmcyc_hist *h);

/* The mean is exact, unless the sum of the values overflows 64 bits. It is then within 0.8%. */
PMCYC_API_ double pmcyc_hist_mean(const struct pmcyc_hist *h);

/*
 * The smallest value that "percent" percent of the values do not exceed. "percent" is from 0 to
 * 100.
 */
PMCYC_API_ uint64_t pmcyc_hist_percentile(const struct pmcyc_hist *h, double percent);

#if PMCYC_WITH_HOT_
#include "impl/histogram_record.h"
#endif
#if PMCYC_WITH_COLD_
#include "impl/histogram_read.h"
#endif

#endif
