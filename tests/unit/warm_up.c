// SPDX-License-Identifier: MIT
/* When a warm-up ends, and what it concludes, under simulated governors. */
#include "lib/calibration/warm_up.h"
#include "suite.h"

#define EVERY_MS 4

static struct warm_up w;

/* Warms up on a core whose ratio is speed(ms), and returns the measurement that follows. */
static struct fit warm_up(struct warm_up_plan plan, double (*speed)(uint64_t ms))
{
	struct fit fit = { .error_ppm = 1 };
	uint64_t ms = 0;

	warm_up_begin(&w, plan, speed(0));
	while (!warm_up_is_over(&w)) {
		ms += EVERY_MS;
		fit.ratio = speed(ms);
		warm_up_add(&w, ms * 1000000, &fit);
	}
	fit.ratio = speed(ms + EVERY_MS);
	warm_up_conclude(&w, &fit);
	return fit;
}

static const struct warm_up_plan until_steady = { .ns = WARM_UP_UNTIL_STEADY };

static double two_slow_steps(uint64_t ms)
{
	return ms < 300 ? 10 : ms < 600 ? 20 : 30;
}

static double one_step_after_a_second(uint64_t ms)
{
	return ms < 1000 ? 10 : 30;
}

static double back_and_forth(uint64_t ms)
{
	return ms / 100 % 2 ? 20 : 30;
}

static double with_single_pauses(uint64_t ms)
{
	return ms % 100 == 40 ? 25 : 30;
}

static double slow_wander(uint64_t ms)
{
	return 30 * (1 + 1e-4 * sin((double)ms / 40));
}

START_TEST(pause_between_steps_is_not_the_top)
{
	const struct fit fit = warm_up(until_steady, two_slow_steps);

	ck_assert(w.outcome == WARM_UP_SETTLED && fit.ratio == 30 && fit.error_ppm == 1);
	ck_assert(w.points[0].ratio == 10);
}

START_TEST(governors_stated_period_is_waited_for)
{
	struct warm_up_plan plan = until_steady;

	plan.governor_period_ns = 1000000000;
	ck_assert(warm_up(plan, one_step_after_a_second).ratio == 30);
	ck_assert_int_eq(w.outcome, WARM_UP_SETTLED);
}

START_TEST(known_top_speed_ends_it_sooner)
{
	struct warm_up_plan plan = until_steady;

	plan.top_ratio = 30;
	ck_assert(warm_up(plan, two_slow_steps).ratio == 30);
	ck_assert_uint_lt(w.progress.ns, 720000000);
}

START_TEST(moving_rate_ends_at_the_limit_with_a_wide_bound)
{
	const struct fit fit = warm_up(until_steady, back_and_forth);

	ck_assert_uint_eq(w.progress.ns, 3000000000);
	ck_assert(w.outcome == WARM_UP_UNSETTLED && w.lowest == 20 && w.highest == 30);
	ck_assert_double_ge(fit.ratio * fit.error_ppm / 1e6, 10);
}

START_TEST(one_disturbed_measurement_is_no_change)
{
	warm_up(until_steady, with_single_pauses);
	ck_assert(w.outcome == WARM_UP_SETTLED && w.progress.ns < 400000000);
}

START_TEST(slow_wander_widens_the_bound)
{
	const struct fit fit = warm_up(until_steady, slow_wander);

	ck_assert_int_eq(w.outcome, WARM_UP_SETTLED);
	ck_assert(fit.error_ppm >= 100 && fit.error_ppm < 210);
}

START_TEST(given_length_is_kept)
{
	warm_up((struct warm_up_plan){ .ns = 100000000 }, two_slow_steps);
	ck_assert(w.progress.ns == 100000000 && w.outcome == WARM_UP_TOO_SHORT);
	warm_up((struct warm_up_plan){ .ns = 60000000000 }, two_slow_steps);
	ck_assert(w.outcome == WARM_UP_SETTLED && w.count <= WARM_UP_POINTS);
	ck_assert(w.points[0].ratio == 10 && w.points[w.count - 1].ns > 59000000000);
}

SUITE(pause_between_steps_is_not_the_top, governors_stated_period_is_waited_for,
      known_top_speed_ends_it_sooner, moving_rate_ends_at_the_limit_with_a_wide_bound,
      one_disturbed_measurement_is_no_change, slow_wander_widens_the_bound, given_length_is_kept)
