/* SPDX-License-Identifier: MIT */
/* From samples of the two counters to their ratio. Pure arithmetic. */
#ifndef FIT_H
#define FIT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define FIT_MAX_SAMPLES 4096
#define FIT_BLOCKS 8

/* The timer came to show "ticks" at some cycle between "before" and "after". */
struct sample {
	uint64_t before, ticks, after;
};

struct fit {
	double ratio; /* cycles per tick; 0 if there were too few samples */
	double error_ppm;
	double lowest, highest; /* the ratio, over parts of the run */
	bool moved; /* the rate changed by more than a clock wanders, or the counter paused */
	bool noisy; /* the samples scatter far more than their brackets and wander explain */
	size_t used;
};

/* A sample that was used: ticks since the first, and its cycles above the line. */
struct residual {
	double ticks, cycles;
};

/* "residuals" gets fit.used entries, and needs room for "count". */
struct fit fit_samples(const struct sample *samples, size_t count, uint64_t step,
		       struct residual *residuals);

/* The same from separate estimates of the ratio, each good to floor_ppm at best. Sorts them. */
struct fit fit_estimates(double *ratios, size_t count, double floor_ppm);

/*
 * The timer's step, from differences between reads that had varying delays
 * between them. 0 if it never moved. Sorts them.
 */
uint64_t timer_step(double *differences, size_t count);

#endif
