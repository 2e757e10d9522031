// SPDX-License-Identifier: MIT
#include "interval.h"

#include <math.h>
#include <stdlib.h>

#include "lib/base/array.h"

#define ENOUGH_RUNS 6

/* With this many degrees of freedom, Student's t is in effect the normal distribution. */
#define NORMAL 1e4

/*
 * A run is odd if its distance from the usual run is more than 5 times the usual range, and more
 * than 1%. If the distance is over 20%, then 2 times the usual range is enough. usual_range() and
 * mark_beyond() define those two terms.
 */
#define ODD_RANGES 5
#define LEAST_ODD 0.01
#define CLEARLY_ODD_RANGES 2
#define CLEARLY_ODD 0.2

/*
 * If at most this many runs remain once the odd ones are removed, they may agree only by chance,
 * and the odd runs may be just as typical. The runs are then assumed to vary by half the distance
 * to the nearest odd run, up to 10%.
 */
#define FEW_LEFT 3
#define MOST_DOUBT 0.1

/* The usual range is the shortest one that contains a majority of the runs. They must be sorted. */
static double usual_range(struct observations runs)
{
	double shortest = runs.count ? INFINITY : 0;

	for (size_t last = runs.count / 2; last < runs.count; last++)
		shortest = fmin(shortest,
				runs.all[last].value - runs.all[last - runs.count / 2].value);
	return shortest;
}

/*
 * Marks as odd the runs that are further than "reach" from the usual run. A busy machine makes runs
 * slower and never faster, so the usual run is the one just below the median: of five runs, the
 * second fastest. If there are only three runs, a fast one is never marked, because it may be the
 * only one that was not disturbed.
 */
static void mark_beyond(struct observations runs, double reach)
{
	const size_t usual = runs.count < 5 ? 1 : (runs.count - 3) / 2;

	for (size_t i = 0; runs.count >= 3 && i < runs.count; i++) {
		const double distance = runs.all[i].value - runs.all[usual].value;

		runs.all[i].odd = distance > reach || (runs.count > 3 && -distance > reach);
	}
}

void mark_odd_runs(struct observations a, struct observations b)
{
	double range, reach;

	/* ascending() can compare observations, because "value" is their first member. */
	qsort(a.all, a.count, sizeof(*a.all), ascending);
	qsort(b.all, b.count, sizeof(*b.all), ascending);
	/* A few runs may agree closely by chance, so the noisier side sets the reach for both. */
	range = fmax(usual_range(a), usual_range(b));
	reach = fmin(fmax(ODD_RANGES * range, LEAST_ODD),
		     fmax(CLEARLY_ODD_RANGES * range, CLEARLY_ODD));
	mark_beyond(a, reach);
	mark_beyond(b, reach);
}

struct run_set run_set_of(struct observations runs)
{
	struct run_set set = { 0 };
	double squares = 0, doubt = MOST_DOUBT;

	for (const struct observation *run = runs.all; run < runs.all + runs.count; run++) {
		const double before = run->value - set.mean;

		if (run->odd)
			continue;
		set.mean += before / (double)++set.count;
		squares += before * (run->value - set.mean);
		set.errors += (run->error * run->error - set.errors) / (double)set.count;
		set.spreads += (run->spread * run->spread - set.spreads) / (double)set.count;
	}
	set.variance = set.count > 1 ? squares / (double)(set.count - 1) : 0;
	for (size_t i = 0; i < runs.count; i++) {
		if (runs.all[i].odd)
			doubt = fmin(doubt, fabs(runs.all[i].value - set.mean) / 2);
	}
	if (set.count < runs.count && set.count <= FEW_LEFT)
		set.errors += doubt * doubt;
	return set;
}

bool runs_are_few(const struct run_set *a, const struct run_set *b)
{
	return a->count + b->count < ENOUGH_RUNS;
}

/*
 * After substituting t = sqrt(degrees) * tan(angle), the density is proportional to
 * cos(angle)^(degrees - 1). The loop integrates that from the tail inwards until it reaches
 * "chance".
 */
double t_limit(double degrees, double chance)
{
	const double half = sqrt(M_PI) / 2 * exp(lgamma(degrees / 2) - lgamma((degrees + 1) / 2));
	const int steps = 4000;
	const double step = fmin(M_PI_2, 12 / sqrt(degrees)) / steps;
	double left = chance * half;

	for (int i = steps; i > 0; i--) {
		const double part = pow(cos((i - 0.5) * step), degrees - 1) * step;

		if (part >= left)
			return sqrt(degrees) * tan((i - left / part) * step);
		left -= part;
	}
	return 0;
}

/*
 * A lower bound on the variance of one run. Each run's value has an error of its own, which remains
 * even if all runs agree exactly.
 */
static double least_variance(const struct run_set *own, const struct run_set *other, double assumed)
{
	return own->errors + (runs_are_few(own, other) ?
				      assumed * assumed + (own->spreads + other->spreads) / 2 :
				      0);
}

/* One side's part of the variance of the difference. */
struct part {
	double variance, degrees;
};

/*
 * The noisier side uses its own variance. The other side may look quieter only by chance, so it
 * uses the pooled variance of both sides.
 */
static struct part part_of(const struct run_set *own, const struct run_set *other)
{
	const double m = (double)own->count - 1, n = (double)other->count - 1;
	const double pooled = (m * own->variance + n * other->variance) / (m + n);

	if (own->variance > other->variance)
		return (struct part){ own->variance / (m + 1), m };
	return (struct part){ pooled / (m + 1), m + n };
}

double half_interval(const struct run_set *a, const struct run_set *b, double chance,
		     double assumed)
{
	const double least = least_variance(a, b, assumed) / (double)a->count +
			     least_variance(b, a, assumed) / (double)b->count;
	double seen = 0;

	if (a->variance + b->variance > 0) {
		/* Welch's test. */
		const struct part x = part_of(a, b), y = part_of(b, a);
		const double sum = x.variance + y.variance;
		const double degrees = 1 / (pow(x.variance / sum, 2) / x.degrees +
					    pow(y.variance / sum, 2) / y.degrees);

		seen = t_limit(fmin(degrees, (double)(a->count + b->count - 2)), chance) *
		       sqrt(sum);
	}
	return fmax(seen, t_limit(NORMAL, chance) * sqrt(least));
}

/* The 0.5 in the result allows for Student's t being wider than the normal distribution. */
double runs_needed(const struct run_set *a, const struct run_set *b, double chance, double assumed,
		   double half)
{
	const double limit = t_limit(NORMAL, chance);
	const double variance = fmax(a->variance + b->variance,
				     least_variance(a, b, assumed) + least_variance(b, a, assumed));

	return ceil(limit * limit * (variance / (half * half) + 0.5));
}
