/* SPDX-License-Identifier: MIT */
/* Measures the rate of the calling thread's CPU, in the way that suits the clock's source. */
#ifndef RATE_H
#define RATE_H

#include "edges.h"

struct rate_meter {
	struct pmcyc_clock clock; /* the caller opens this clock */
	uint64_t step; /* the caller sets this from measure_step() */
	uint32_t misreads; /* how often the timer went backwards in the latest measurement */

	/* Private. */
	struct trace trace, stretch;
	struct pmcyc_stamp_ first;
};

/* Begins to measure the timer against the kernel's clock. */
void timer_check_begin(struct rate_meter *meter);

/* Returns the timer's rate since timer_check_begin(). "error" gets its bound. Both are in Hz. */
double timer_check_end(const struct rate_meter *meter, double *error);

/* Whether CNTFRQ agrees with a result of timer_check_end(), by the rule that pmcyc_open() uses. */
bool cntfrq_agrees(uint64_t stated, double measured, double error);

/* How many ticks the timer moves at a time. */
uint64_t measure_step(const struct pmcyc_clock *clock);

/* Measures the rate for about "ns". "residuals" needs room for FIT_MAX_SAMPLES entries. */
struct fit measure_rate(struct rate_meter *meter, uint64_t ns, struct residual *residuals);

/* Measures the rate less exactly, in 4 ms. It keeps the CPU busy for that time. */
struct fit measure_rate_quickly(struct rate_meter *meter);

#endif
