/* SPDX-License-Identifier: MIT */
/* Measures the rate of the calling thread's CPU, in the way that suits the clock's source. */
#ifndef RATE_H
#define RATE_H

#include "sampler.h"

struct rate_meter {
	struct pmcyc_clock clock; /* the caller opens it ... */
	uint64_t step; /* ... and sets this, from measure_step() */
	uint32_t misreads; /* of the timer, in the latest measurement */
	struct trace trace, stretch; /* private */
};

/* How many ticks the timer moves at a time. */
uint64_t measure_step(const struct pmcyc_clock *clock);

/* "residuals" needs room for FIT_MAX_SAMPLES. */
struct fit measure_rate(struct rate_meter *meter, uint64_t ns, struct residual *residuals);

/* Less exactly, in 4 ms during which the CPU is busy. */
struct fit measure_rate_quickly(struct rate_meter *meter);

#endif
