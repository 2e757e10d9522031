/* SPDX-License-Identifier: MIT */
/* Measures the rate of the calling thread's CPU, in the way that suits the clock's source. */
#ifndef RATE_H
#define RATE_H

#include "edges.h"

struct rate_meter {
	struct pmcyc_clock clock; /* the caller opens it ... */
	uint64_t step; /* ... and sets this, from measure_step() */
	uint32_t misreads; /* of the timer, in the latest measurement */

	/* Private. */
	struct trace trace, stretch;
	struct pmcyc_stamp_ first;
};

/* Begins to measure the timer against the kernel's clock. */
void timer_check_begin(struct rate_meter *meter);

/* The timer's rate since then, and how far off that can be, in Hz. */
double timer_check_end(const struct rate_meter *meter, double *error);

/* Whether CNTFRQ agrees with such a measurement, by the rule that clocks use. */
bool cntfrq_agrees(uint64_t stated, double measured, double error);

/* How many ticks the timer moves at a time. */
uint64_t measure_step(const struct pmcyc_clock *clock);

/* "residuals" needs room for FIT_MAX_SAMPLES. */
struct fit measure_rate(struct rate_meter *meter, uint64_t ns, struct residual *residuals);

/* Less exactly, in 4 ms during which the CPU is busy. */
struct fit measure_rate_quickly(struct rate_meter *meter);

#endif
