// SPDX-License-Identifier: MIT
#include "warm_up.h"

#include <math.h>

/* At the top speed the governor cannot step up any further, so this shorter wait is enough. */
#define STEADY_AT_TOP_NS 100e6

#define CLEARLY_BELOW 0.98

#define LONGEST_PERIOD_NS 5e9 /* a longer governor period is treated as this long */

static struct pmcyc_rate_ rate_of(const struct fit *fit)
{
	return (struct pmcyc_rate_){ fit->ratio, fit->error_ppm / 1e6 };
}

static double period_ns(const struct warm_up *w)
{
	return fmin((double)w->plan.governor_period_ns, LONGEST_PERIOD_NS);
}

/* How long the current speed must stay constant to count as steady. */
static double steady_ns(const struct warm_up *w)
{
	if (w->progress.level >= 0.995 * w->plan.top_ratio && w->plan.top_ratio > 0)
		return STEADY_AT_TOP_NS;
	/*
	 * Wait for over two of the governor's periods, because it may count the period in which the
	 * work began as idle.
	 */
	return fmax(PMCYC_STEADY_NS_, 2.5 * period_ns(w));
}

static bool is_steady(const struct warm_up *w)
{
	return pmcyc_is_steady_(&w->progress, steady_ns(w),
				(struct pmcyc_rate_){ w->plan.settled_ratio, 0 });
}

void warm_up_begin(struct warm_up *w, struct warm_up_plan plan, double start_ratio)
{
	*w = (struct warm_up){ .plan = plan,
			       .progress = pmcyc_begin_warm_up_(start_ratio),
			       .keep_every = 1,
			       .count = 1 };
	/*
	 * The first ratio comes from opening the clock. It has no error bound, so it is marked as
	 * disturbed.
	 */
	w->points[0] = (struct warm_up_point){ .ratio = start_ratio, .disturbed = true };
}

bool warm_up_is_over(const struct warm_up *w)
{
	if (w->plan.ns != WARM_UP_UNTIL_STEADY)
		return w->progress.ns >= w->plan.ns;
	return is_steady(w) ||
	       (double)w->progress.ns >= fmax(PMCYC_LONGEST_WARM_UP_NS_, 6 * period_ns(w));
}

static void keep_point(struct warm_up *w, const struct fit *fit)
{
	if (w->count == WARM_UP_POINTS) {
		w->count /= 2;
		w->keep_every *= 2;
		for (size_t i = 0; i < w->count; i++)
			w->points[i] = w->points[2 * i];
	}
	if (++w->added % w->keep_every == 0)
		w->points[w->count++] =
			(struct warm_up_point){ w->progress.ns, fit->ratio, fit->error_ppm,
						fit->moved || fit->noisy };
}

bool is_clearly_below(const struct fit *fit, double ratio)
{
	return fit->ratio * (1 + fit->error_ppm / 1e6) < CLEARLY_BELOW * ratio;
}

void warm_up_add(struct warm_up *w, uint64_t ns, const struct fit *fit)
{
	pmcyc_add_to_warm_up_(&w->progress, ns, rate_of(fit));
	if (fit->ratio == 0)
		return;
	keep_point(w, fit);
	w->peak = fmax(w->peak, fmin(w->last_ratio, fit->ratio));
	w->last_ratio = fit->ratio;
	if (fit->ratio >= CLEARLY_BELOW * w->peak)
		w->left_peak_ns = ns;
}

/*
 * The final measurement cannot see wander that is slower than its own duration. That wander shows
 * as differences from the warm-up's points, so widen the error bound to cover them.
 */
static void cover_wander(const struct warm_up *w, struct fit *fit)
{
	const double own_ppm = fit->error_ppm;

	for (const struct warm_up_point *p = w->points; p < w->points + w->count; p++) {
		const double ppm = fabs(p->ratio / fit->ratio - 1) * 1e6;

		if (p->ns >= w->progress.level_since && !p->disturbed &&
		    ppm > own_ppm + p->error_ppm &&
		    !pmcyc_is_off_level_(fit->ratio, (struct pmcyc_rate_){ p->ratio, 0 }))
			fit->error_ppm = fmax(fit->error_ppm, ppm + p->error_ppm);
	}
}

static void cover_second_half(struct warm_up *w, struct fit *fit)
{
	w->lowest = w->highest = fit->ratio;
	for (size_t i = w->count / 2; i < w->count; i++) {
		w->lowest = fmin(w->lowest, w->points[i].ratio);
		w->highest = fmax(w->highest, w->points[i].ratio);
	}
	fit->error_ppm += fmax(w->highest - fit->ratio, fit->ratio - w->lowest) / fit->ratio * 1e6;
}

void warm_up_conclude(struct warm_up *w, struct fit *fit)
{
	struct fit rough = *fit;
	bool left_level;

	w->outcome = WARM_UP_TOO_SHORT;
	if (!w->progress.ns || fit->ratio == 0)
		return;
	w->throttled = is_clearly_below(fit, w->peak);
	/* The warm-up's level is only as exact as its quick measurements, so add their error. */
	rough.error_ppm += w->points[w->count - 1].error_ppm;
	left_level = pmcyc_is_off_level_(w->progress.level, rate_of(&rough));
	if (!left_level && is_steady(w))
		w->outcome = WARM_UP_SETTLED;
	else if (left_level || w->plan.ns == WARM_UP_UNTIL_STEADY ||
		 w->progress.level_since > w->progress.ns / 2)
		w->outcome = WARM_UP_UNSETTLED;

	if (w->outcome == WARM_UP_UNSETTLED)
		cover_second_half(w, fit);
	else
		cover_wander(w, fit);
}
