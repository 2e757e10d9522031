/* SPDX-License-Identifier: MIT */
/* Computes the ratio of cycles to timer ticks from samples of both. It is pure arithmetic. */
#ifndef FIT_H
#define FIT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define FIT_MAX_SAMPLES 4096
#define FIT_BLOCKS 8

/*
 * The timer changed to the value "ticks" at some cycle between "before" and "after". That range of
 * cycles is called the sample's bracket.
 */
struct sample {
	uint64_t before, ticks, after;
};

struct fit {
	double ratio; /* cycles per tick; 0 if there were too few samples */
	double error_ppm;
	double lowest, highest; /* the lowest and highest ratio in any part of the run */
	/* The rate changed by more than a clock normally wanders, or the counter paused. */
	bool moved;
	bool noisy; /* the samples scatter far more than their brackets and wander explain */
	size_t used;
};

/*
 * A sample that the fit used: the ticks since the first sample, and how many cycles the sample lies
 * above the fitted line.
 */
struct residual {
	double ticks, cycles;
};

/* Fits a line to the samples. "residuals" needs room for "count" entries, and gets fit.used. */
struct fit fit_samples(const struct sample *samples, size_t count, uint64_t step,
		       struct residual *residuals);

/*
 * Builds a fit from separate estimates of the ratio instead. No estimate is more accurate than
 * "floor_ppm". It sorts "ratios".
 */
struct fit fit_estimates(double *ratios, size_t count, double floor_ppm);

/*
 * Returns the timer's step, or 0 if the timer never moved. Each difference is between two reads of
 * the timer, and the delay between the reads must have varied. It sorts "differences".
 */
uint64_t timer_step(double *differences, size_t count);

#endif
