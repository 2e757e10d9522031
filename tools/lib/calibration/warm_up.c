// SPDX-License-Identifier: MIT
#include "warm_up.h"

#include <math.h>

/* Longer than a slow governor's pause between two steps, which would pass for the top speed. */
#define STEADY_NS 350e6

/* Enough at the top speed, where no further step can come. */
#define STEADY_AT_TOP_NS 100e6

#define LONGEST_NS 3e9
#define LONGEST_PERIOD_NS 5e9 /* of a governor that is waited for */

/* Above a clock's wander, and below any governor's step. */
#define LEAST_CHANGE 1e-3

static bool differs(const struct fit *fit, double ratio)
{
	return fabs(ratio / fit->ratio - 1) > LEAST_CHANGE + fit->error_ppm / 1e6;
}

static double period_ns(const struct warm_up *w)
{
	return fmin((double)w->plan.governor_period_ns, LONGEST_PERIOD_NS);
}

/* For how long the present level must hold. */
static double steady_ns(const struct warm_up *w)
{
	if (w->level >= 0.995 * w->plan.top_ratio && w->plan.top_ratio > 0)
		return STEADY_AT_TOP_NS;
	/* The period in which the work began may count as idle. */
	return fmax(STEADY_NS, 2.5 * period_ns(w));
}

static bool is_steady(const struct warm_up *w)
{
	if (w->off_level || !w->ns)
		return false;
	return (double)(w->ns - w->level_since) >= steady_ns(w) ||
	       fabs(w->plan.settled_ratio / w->level - 1) <= LEAST_CHANGE;
}

void warm_up_begin(struct warm_up *w, struct warm_up_plan plan, double start_ratio)
{
	*w = (struct warm_up){ .plan = plan, .level = start_ratio, .keep_every = 1, .count = 1 };
	/* It comes from opening the clock, which gives no bound. */
	w->points[0] = (struct warm_up_point){ .ratio = start_ratio, .disturbed = true };
}

bool warm_up_is_over(const struct warm_up *w)
{
	if (w->plan.ns != WARM_UP_UNTIL_STEADY)
		return w->ns >= w->plan.ns;
	return is_steady(w) || (double)w->ns >= fmax(LONGEST_NS, 6 * period_ns(w));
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
		w->points[w->count++] = (struct warm_up_point){ w->ns, fit->ratio, fit->error_ppm,
								fit->moved || fit->noisy };
}

void warm_up_add(struct warm_up *w, uint64_t ns, const struct fit *fit)
{
	const bool was_off_level = w->off_level;

	w->ns = ns;
	if (fit->ratio == 0)
		return;
	keep_point(w, fit);
	/* One measurement alone may have been disturbed. */
	w->off_level = differs(fit, w->level);
	if (w->off_level && was_off_level) {
		w->level = fit->ratio;
		w->level_since = ns;
		w->off_level = false;
	}
}

/* Wander that is slower than the measurement shows only between the warm-up's points. */
static void cover_wander(const struct warm_up *w, struct fit *fit)
{
	const double own_ppm = fit->error_ppm;

	for (const struct warm_up_point *p = w->points; p < w->points + w->count; p++) {
		const double ppm = fabs(p->ratio / fit->ratio - 1) * 1e6;

		if (p->ns >= w->level_since && !p->disturbed && ppm > own_ppm + p->error_ppm &&
		    ppm <= LEAST_CHANGE * 1e6)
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
	if (!w->ns || fit->ratio == 0)
		return;
	/* The level is only as exact as the quick measurements are. */
	rough.error_ppm += w->points[w->count - 1].error_ppm;
	left_level = differs(&rough, w->level);
	if (!left_level && is_steady(w))
		w->outcome = WARM_UP_SETTLED;
	else if (left_level || w->plan.ns == WARM_UP_UNTIL_STEADY || w->level_since > w->ns / 2)
		w->outcome = WARM_UP_UNSETTLED;

	if (w->outcome == WARM_UP_UNSETTLED)
		cover_second_half(w, fit);
	else
		cover_wander(w, fit);
}
