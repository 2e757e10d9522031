// SPDX-License-Identifier: MIT
/* The estimator of a core's speed, on a simulated core with a timer of 25 MHz. */
#include <pmcyc/impl/rate.h>

#include "suite.h"

#define TICK_NS 40
#define TIMER_NOISE_NS 25
#define NOISE_TICKS 2.0
#define TRY_ERROR 0.0075

static struct pmcyc_rate_ rate;
static double now_ns, now_cycles, start_ticks, start_cycles;

static double read_timer(void)
{
	return floor((now_ns + TIMER_NOISE_NS * uniform()) / TICK_NS);
}

static void begin_stretch(void)
{
	start_ticks = read_timer();
	start_cycles = floor(now_cycles);
}

static void open_at(double ghz)
{
	rate = (struct pmcyc_rate_){ ghz * TICK_NS, 3e-4 };
	now_ns = 1e12 * uniform();
	now_cycles = 1e12 * uniform();
	begin_stretch();
}

/* Lets this time pass at this speed, which is 0 for a pause, and then checks the rate. */
static enum pmcyc_verdict_ check_after(double ns, double ghz)
{
	enum pmcyc_verdict_ verdict;

	now_ns += ns;
	now_cycles += ns * ghz;
	verdict = pmcyc_observe_stretch_(&rate, floor(now_cycles) - start_cycles,
					 read_timer() - start_ticks, NOISE_TICKS);
	if (verdict >= PMCYC_STRETCH_COMPLETE_)
		begin_stretch();
	return verdict;
}

static double error_from(double ghz)
{
	return fabs(rate.ratio / TICK_NS / ghz - 1);
}

START_TEST(any_rise_is_learnt_within_a_millisecond)
{
	for (int run = 0; run < 200; run++) {
		const double old = 0.3 + 3 * uniform(), new = old + (3.4 - old) * uniform();
		const double gap_ns = 50 * pow(4000, uniform());

		open_at(old);
		for (int i = 0; i < 100; i++)
			check_after(gap_ns, old);
		for (int i = 0; i < 1e6 / gap_ns; i++)
			check_after(gap_ns, new);
		ck_assert_msg(error_from(new) < 0.002, "%g to %g GHz, every %g ns", old, new,
			      gap_ns);
	}
}

START_TEST(a_fall_waits_for_a_probe_and_is_then_refined)
{
	open_at(2);
	for (int i = 0; i < 1000; i++)
		ck_assert_int_eq(check_after(10000, 0.6), PMCYC_RATE_IN_DOUBT_);
	ck_assert_double_le(error_from(2), 1e-9);
	ck_assert_int_eq(
		pmcyc_update_rate_(&rate, (struct pmcyc_rate_){ 0.604 * TICK_NS, TRY_ERROR }, 1),
		PMCYC_NEW_RATE_);
	for (int i = 0; i < 100; i++)
		ck_assert_int_le(check_after(10000, 0.6), PMCYC_STRETCH_COMPLETE_);
	ck_assert_double_le(error_from(0.6), 2e-4);
}

/* From a microsecond in an interrupt to 10 ms of preemption, and from rare to nearly all the time. */
START_TEST(no_pause_lowers_the_rate)
{
	for (int run = 0; run < 300; run++) {
		const double pause_ns = 1000 * pow(1e4, uniform()), share = pow(1e-3, uniform());

		open_at(2);
		for (int i = 0; i < 2000; i++) {
			now_ns += uniform() < share ? pause_ns : 0;
			ck_assert_int_ne(check_after(27000 * uniform(), 2), PMCYC_NEW_RATE_);
			ck_assert_double_le(error_from(2), 0.0015);
		}
	}
}

START_TEST(wander_is_no_change)
{
	open_at(2);
	for (int i = 0; i < 100000; i++)
		ck_assert_int_le(check_after(27000, 2 + 2e-4 * sin(i / 40.0)),
				 PMCYC_STRETCH_COMPLETE_);
	ck_assert_double_le(error_from(2), 3e-4);
}

START_TEST(a_broken_count_is_no_speed)
{
	open_at(2);
	ck_assert_int_eq(check_after(10000, 1000), PMCYC_RATE_IN_DOUBT_);
	ck_assert_int_eq(check_after(10000, -5), PMCYC_RATE_IN_DOUBT_);
	ck_assert_int_eq(pmcyc_update_rate_(&rate, (struct pmcyc_rate_){ 0, TRY_ERROR }, 1),
			 PMCYC_RATE_IN_DOUBT_);
	ck_assert_double_le(error_from(2), 1e-9);
}

static struct pmcyc_rate_ of_tries(const double *tries, int count)
{
	float sorted[8];

	for (int i = 0; i < count; i++)
		pmcyc_insert_(sorted, i, tries[i]);
	return pmcyc_rate_of_tries_(sorted, count, TRY_ERROR);
}

#define OF_TRIES(...) \
	of_tries((const double[]){ __VA_ARGS__ }, COUNT(((const double[]){ __VA_ARGS__ })))

START_TEST(a_probe_takes_the_fastest_try_that_another_confirms)
{
	/* Preempted tries, also where they are the most, and where they agree with each other. */
	ck_assert_double_eq_tol(OF_TRIES(0.8, 80.1, 3, 79.9).ratio, 80, 1e-4);
	ck_assert_double_eq_tol(OF_TRIES(60, 60, 80, 60, 60, 80).ratio, 80, 1e-4);
	/* A try whose short chain was interrupted comes out too fast. */
	ck_assert_double_eq_tol(OF_TRIES(80, 140, 80, 80).ratio, 80, 1e-4);
	ck_assert(OF_TRIES(0, 0, 0, 0).ratio == 0 && OF_TRIES(0, 70, 0, 0).ratio == 0);
}

START_TEST(failed_tries_do_not_confirm_each_other)
{
	const struct pmcyc_rate_ found = OF_TRIES(50, 78, 0, 70, 40, 0, 60, 30);

	ck_assert(found.ratio == 70 && found.error > 0.14);
}

START_TEST(tries_that_all_differ_give_a_wide_error_and_change_nothing)
{
	const struct pmcyc_rate_ found = OF_TRIES(50, 78, 60, 70, 40, 20, 10, 30);

	ck_assert(found.ratio == 70 && found.error > 0.14);
	open_at(2);
	ck_assert_int_eq(pmcyc_update_rate_(&rate, found, 1), PMCYC_SAME_RATE_);
	ck_assert_double_le(error_from(2), 1e-9);
}

SUITE(any_rise_is_learnt_within_a_millisecond, a_fall_waits_for_a_probe_and_is_then_refined,
      no_pause_lowers_the_rate, wander_is_no_change, a_broken_count_is_no_speed,
      a_probe_takes_the_fastest_try_that_another_confirms, failed_tries_do_not_confirm_each_other,
      tries_that_all_differ_give_a_wide_error_and_change_nothing)
