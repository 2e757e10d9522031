// SPDX-License-Identifier: MIT
#include "interval.h"

#include <math.h>

#define ENOUGH_RUNS 6

/* With so many degrees of freedom, t is the normal distribution. */
#define NORMAL 1e4

void run_set_add(struct run_set *set, double median, double error, double spread)
{
	const double before = median - set->mean;

	set->mean += before / (double)++set->count;
	set->squares += before * (median - set->mean);
	set->errors += error * error;
	set->spreads += spread * spread;
}

bool runs_are_few(const struct run_set *a, const struct run_set *b)
{
	return a->count + b->count < ENOUGH_RUNS;
}

/* With t = sqrt(degrees) * tan(angle), the density goes as cos(angle)^(degrees - 1). This sums its tail. */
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

double half_interval(const struct run_set *a, const struct run_set *b, double chance,
		     double assumed)
{
	const double m = (double)a->count, n = (double)b->count, weight = 1 / m + 1 / n;
	/* Even runs that agree exactly are no surer than their medians are. */
	double least = a->errors / m / m + b->errors / n / n, seen = 0;

	if (runs_are_few(a, b))
		least += (assumed * assumed + (a->spreads + b->spreads) / (m + n)) * weight;
	if (m > 1 && n > 1 && a->squares + b->squares > 0) {
		/* Welch's test, as one side may be noisier. */
		const double x = a->squares / (m - 1) / m, y = b->squares / (n - 1) / n;
		const double degrees =
			1 / (pow(x / (x + y), 2) / (m - 1) + pow(y / (x + y), 2) / (n - 1));

		seen = t_limit(degrees, chance) * sqrt(x + y);
	} else if (m + n > 2) {
		seen = t_limit(m + n - 2, chance) *
		       sqrt((a->squares + b->squares) / (m + n - 2) * weight);
	}
	return fmax(seen, t_limit(NORMAL, chance) * sqrt(least));
}
