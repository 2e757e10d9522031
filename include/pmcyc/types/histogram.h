/* SPDX-License-Identifier: MIT */
/* The type of histogram.h. */
#ifndef PMCYC_TYPES_HISTOGRAM_H
#define PMCYC_TYPES_HISTOGRAM_H

#include <stdint.h>

enum {
	PMCYC_HIST_BITS_ = 6, /* each power of two is divided into 2^6 buckets */
	PMCYC_HIST_BUCKETS_ = (65 - PMCYC_HIST_BITS_) << PMCYC_HIST_BITS_
};

/* All fields are private. */
struct pmcyc_hist {
	uint64_t buckets_[PMCYC_HIST_BUCKETS_];
	uint64_t sum_, max_, inverse_min_, spoiled_, reserved_[4];
};

#endif
