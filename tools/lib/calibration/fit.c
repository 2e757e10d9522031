// SPDX-License-Identifier: MIT
#include "fit.h"

#include <math.h>
#include <stdlib.h>

#include "lib/base/array.h"
#include <string.h>

#define MIN_SAMPLES ((size_t)4 * FIT_BLOCKS)
#define NEIGHBOURS 5

/*
 * The error bound is this many standard errors. With 6 degrees of freedom, Student's t exceeds this
 * value 0.25% of the time.
 */
#define COVERAGE 5.0

/* The rate of a healthy clock wanders by about this fraction in either direction. */
#define USUAL_WANDER 1e-4

/* Rates that differ by more than this fraction count as different speeds, and not as wander. */
#define WIDEST_WANDER 5e-4

struct line {
	double slope, mean_ticks, mean_cycles;
};

static double median(double *values, size_t count)
{
	qsort(values, count, sizeof(*values), ascending);
	return values[count / 2];
}

static struct line least_squares(const struct residual *points, size_t count)
{
	struct line line = { 0, 0, 0 };
	double xx = 0, xy = 0;

	for (size_t i = 0; i < count; i++) {
		line.mean_ticks += points[i].ticks / (double)count;
		line.mean_cycles += points[i].cycles / (double)count;
	}
	for (size_t i = 0; i < count; i++) {
		const double x = points[i].ticks - line.mean_ticks;

		xx += x * x;
		xy += x * (points[i].cycles - line.mean_cycles);
	}
	line.slope = xx > 0 ? xy / xx : 0;
	return line;
}

/* Estimates the width of an undisturbed bracket, even if most of the samples were disturbed. */
static double narrow_width(const struct sample *samples, size_t count)
{
	double widths[FIT_MAX_SAMPLES];

	for (size_t i = 0; i < count; i++)
		widths[i] = (double)(samples[i].after - samples[i].before);
	qsort(widths, count, sizeof(*widths), ascending);
	return widths[count / 5];
}

/*
 * Keeps the midpoint of each narrow bracket, and drops the wide ones, which were interrupted. Each
 * part of the run has its own limit on the width. With a single limit, a change of speed could drop
 * a whole part.
 */
static size_t keep_narrow(const struct sample *samples, size_t count, struct residual *points,
			  double *width)
{
	size_t kept = 0;

	*width = narrow_width(samples, count);
	for (size_t b = 0; b < FIT_BLOCKS; b++) {
		const size_t from = count * b / FIT_BLOCKS, to = count * (b + 1) / FIT_BLOCKS;
		/* The extra 2 cycles leave a margin when most widths are exactly equal. */
		const double limit =
			1.25 * fmin(narrow_width(samples + from, to - from), 2 * *width) + 2;

		for (size_t i = from; i < to; i++) {
			const double own = (double)(samples[i].after - samples[i].before);

			if (own > limit)
				continue;
			points[kept].ticks = (double)(int64_t)(samples[i].ticks - samples[0].ticks);
			points[kept++].cycles =
				(double)(int64_t)(samples[i].before - samples[0].before) + own / 2;
		}
	}
	return kept;
}

/*
 * Drops points that lie far from their neighbours, as happens when the timer is misread. A pause or
 * a change of speed shifts the neighbours too, so those points are kept.
 */
static size_t drop_strays(struct residual *points, size_t count, double width)
{
	double offsets[FIT_MAX_SAMPLES], apart[FIT_MAX_SAMPLES], slope, limit;
	const size_t half = count / 2;
	size_t kept = 0;

	for (size_t i = 0; i < half; i++) {
		const double ticks = points[i + half].ticks - points[i].ticks;

		offsets[i] = ticks > 0 ? (points[i + half].cycles - points[i].cycles) / ticks : 0;
	}
	slope = median(offsets, half);
	for (size_t i = 0; i < count; i++)
		offsets[i] = points[i].cycles - slope * points[i].ticks;

	for (size_t i = 0; i < count; i++) {
		const size_t centred = i < NEIGHBOURS / 2 ? 0 : i - NEIGHBOURS / 2;
		double near[NEIGHBOURS];

		memcpy(near, &offsets[centred + NEIGHBOURS > count ? count - NEIGHBOURS : centred],
		       sizeof(near));
		apart[i] = fabs(offsets[i] - median(near, NEIGHBOURS));
	}
	memcpy(offsets, apart, count * sizeof(*apart));
	limit = fmax(width, 8 * median(offsets, count));

	for (size_t i = 0; i < count; i++) {
		if (apart[i] <= limit)
			points[kept++] = points[i];
	}
	return kept;
}

/*
 * Errors come in bursts, so the error bound is computed from the scatter of whole blocks of
 * samples, and not of single samples. Returns the slope's standard error, and sets "off_line" if
 * the mean of any block misses the fitted line.
 */
static double judge_blocks(struct fit *fit, const struct residual *residuals, double mean_ticks,
			   double width, bool *off_line)
{
	double squares = 0, leverage = 0;

	fit->lowest = INFINITY;
	fit->highest = -INFINITY;
	for (size_t b = 0; b < FIT_BLOCKS; b++) {
		const size_t from = fit->used * b / FIT_BLOCKS,
			     to = fit->used * (b + 1) / FIT_BLOCKS;
		const struct line block = least_squares(residuals + from, to - from);

		squares += block.mean_cycles * block.mean_cycles;
		leverage += (block.mean_ticks - mean_ticks) * (block.mean_ticks - mean_ticks);
		fit->lowest = fmin(fit->lowest, fit->ratio + block.slope);
		fit->highest = fmax(fit->highest, fit->ratio + block.slope);
		*off_line |= fabs(block.mean_cycles) > width / 2 + 1;
	}
	return sqrt(squares / (FIT_BLOCKS - 2) / leverage);
}

/*
 * If the counter pauses at regular intervals, each block's mean can lie on the line although most
 * of the single samples do not.
 */
static bool most_miss_the_line(const struct residual *residuals, size_t count, double width)
{
	size_t missed = 0;

	for (size_t i = 0; i < count; i++)
		missed += fabs(residuals[i].cycles) > width + 2;
	return missed > count / 2;
}

/*
 * A pause of the counter shows as a jump between two neighbouring samples, whereas wander only
 * bends the line gradually.
 */
static bool has_a_jump(const struct fit *fit, const struct residual *residuals, double width)
{
	for (size_t i = 1; i < fit->used; i++) {
		const double gap = (residuals[i].ticks - residuals[i - 1].ticks) * fit->ratio;

		if (fabs(residuals[i].cycles - residuals[i - 1].cycles) >
		    1.25 * width + 2 + WIDEST_WANDER * gap)
			return true;
	}
	return false;
}

/*
 * If the counter pauses at regular intervals, every block's rate is too low by the same amount.
 * This finds the rate between the pauses from short stretches of samples, and raises fit->highest
 * to that rate.
 */
static void include_short_stretches(struct fit *fit, const struct residual *residuals)
{
	const size_t count = fit->used - FIT_BLOCKS;
	double slopes[FIT_MAX_SAMPLES], rate;

	for (size_t i = 0; i < count; i++) {
		const struct residual *from = &residuals[i], *to = from + FIT_BLOCKS;

		slopes[i] = (to->cycles - from->cycles) / fmax(to->ticks - from->ticks, 1);
	}
	qsort(slopes, count, sizeof(*slopes), ascending);
	rate = fit->ratio + slopes[count - 1 - count / 4];
	fit->highest = fmax(fit->highest, rate);
}

struct fit fit_samples(const struct sample *samples, size_t count, uint64_t step,
		       struct residual *residuals)
{
	struct fit fit = { 0 };
	double width = 0, scatter, resolution;
	bool off_line = false;
	struct line line;

	if (count >= MIN_SAMPLES)
		count = keep_narrow(samples, count, residuals, &width);
	if (count >= MIN_SAMPLES)
		count = drop_strays(residuals, count, width);
	if (count < MIN_SAMPLES)
		return fit;
	line = least_squares(residuals, count);
	if (!(line.slope > 0))
		return fit;

	fit.ratio = line.slope;
	fit.used = count;
	for (size_t i = 0; i < count; i++)
		residuals[i].cycles -=
			line.mean_cycles + line.slope * (residuals[i].ticks - line.mean_ticks);
	scatter = COVERAGE * judge_blocks(&fit, residuals, line.mean_ticks, width, &off_line);
	off_line |= most_miss_the_line(residuals, count, width);
	fit.moved = off_line && (fit.highest - fit.lowest > WIDEST_WANDER * fit.ratio ||
				 has_a_jump(&fit, residuals, width));

	/*
	 * The sampler sees a change of the timer late, by up to one step or one pass of its loop
	 * (half a bracket), whichever is less. That lag can drift over the run, which limits the
	 * resolution of the slope.
	 */
	resolution = fmin((double)step * fit.ratio, width / 2) /
		     (residuals[count - 1].ticks - residuals[0].ticks);
	fit.error_ppm = (scatter + resolution) / fit.ratio * 1e6;
	fit.noisy = scatter > 10 * resolution && scatter > 2 * USUAL_WANDER * fit.ratio;
	if (fit.moved)
		include_short_stretches(&fit, residuals);
	if (off_line)
		fit.error_ppm +=
			fmax(fit.highest - fit.ratio, fit.ratio - fit.lowest) / fit.ratio * 1e6;
	return fit;
}

struct fit fit_estimates(double *ratios, size_t count, double floor_ppm)
{
	struct fit fit = { 0 };

	if (!count)
		return fit;
	fit.ratio = median(ratios, count);
	fit.lowest = ratios[0];
	fit.highest = ratios[count - 1];
	fit.used = count;
	fit.error_ppm =
		floor_ppm + fmax(fit.highest - fit.ratio, fit.ratio - fit.lowest) / fit.ratio * 1e6;
	fit.moved = fit.highest - fit.lowest > 0.02 * fit.ratio;
	return fit;
}

/*
 * Whether three consecutive integers occur among the differences, which proves that the step is 1.
 * With a longer step, each multiple of the step rounds to at most two neighbouring values.
 */
static bool has_three_in_a_row(const double *sorted, size_t count)
{
	double first = sorted[0];

	for (size_t i = 1; i < count; i++) {
		if (sorted[i] - sorted[i - 1] > 1)
			first = sorted[i];
		else if (sorted[i] - first >= 2)
			return true;
	}
	return false;
}

uint64_t timer_step(double *differences, size_t count)
{
	const double middle = median(differences, count);
	double gap = 0;

	/*
	 * If two reads were equal, the timer changes less often than we read it. The smallest
	 * difference above 0 is then one step.
	 */
	if (differences[0] == 0) {
		for (size_t i = 1; i < count && gap == 0; i++)
			gap = differences[i];
		return (uint64_t)gap;
	}
	if (has_three_in_a_row(differences, count))
		return 1;

	/*
	 * Otherwise the step shows as a gap between the values that occur. Look for the gap where
	 * the values are dense, which excludes the few fastest reads and the interrupted ones.
	 */
	for (size_t i = count / 4; i < count && (differences[i] <= middle || gap == 0); i++)
		gap = fmax(gap, differences[i] - differences[i - 1]);
	return (uint64_t)(gap > 0 ? fmin(gap, middle) : middle);
}
