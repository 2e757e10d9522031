/* SPDX-License-Identifier: MIT */
/* What a timebase holds. */
#ifndef PMCYC_IMPL_TIMEBASE_STATE_H
#define PMCYC_IMPL_TIMEBASE_STATE_H

#include <stdint.h>

#define PMCYC_SYNCS_ 64

enum pmcyc_scale_ {
	PMCYC_NOW_,
	PMCYC_MONOTONIC_,
	PMCYC_REALTIME_,
	PMCYC_SCALES_
};

/* One moment on each scale. Errors are in nanoseconds. */
struct pmcyc_sync_ {
	uint64_t ns[PMCYC_SCALES_];
	uint64_t asleep; /* CLOCK_BOOTTIME less CLOCK_MONOTONIC */
	double error; /* of this reading */
	/*
	 * The fraction by which the kernel's clocks ran faster than pmcyc_now_ns() since the
	 * previous sync.
	 */
	double drift;
	double drift_error;
	double surprise; /* how far this reading is from what the previous sync predicts */
};

#endif
