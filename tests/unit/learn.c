// SPDX-License-Identifier: MIT
/* Learning the rate from the ends of spans, on a simulated core with a timer of 25 MHz. */
#include <pmcyc.h>

#include "suite.h"

#define TICK_NS 40
#define TIMER_NOISE_NS 25

static struct pmcyc_clock c;
static double now_ns, now_cycles;

static void open_at(double ghz)
{
	c = (struct pmcyc_clock){ .tick_hz = 1000000000 / TICK_NS,
				  .ns_per_tick = TICK_NS,
				  .slack_ticks = 2.5F,
				  .slack_cycles = 8,
				  .tolerance = PMCYC_WANDER_ };
	now_ns = 1e12 * uniform();
	now_cycles = 1e12 * uniform();
	pmcyc_set_rate_(&c, ghz * TICK_NS, 0);
}

/* Lets this time pass at this speed, and then a short span ends. */
static enum pmcyc_rate_state_ span_after(double ns, double ghz)
{
	struct pmcyc_reading_ reading;

	now_ns += ns;
	now_cycles += ns * ghz;
	reading.cycles = (uint64_t)now_cycles;
	reading.ticks = (uint64_t)((now_ns + TIMER_NOISE_NS * uniform()) / TICK_NS);
	return pmcyc_learn_(&c, reading, (struct pmcyc_stretch_){ 0, 0, 0 });
}

static double error_from(double ghz)
{
	return fabs((double)pmcyc_hz(&c) / 1e9 / ghz - 1);
}

START_TEST(any_new_speed_is_learnt_within_a_millisecond)
{
	for (int run = 0; run < 200; run++) {
		const double old = 0.3 + 3 * uniform(), new = 0.3 + 3 * uniform();
		const double gap_ns = 50 * pow(4000, uniform());

		open_at(old);
		for (int i = 0; i < 100; i++)
			span_after(gap_ns, old);
		for (int i = 0; i < 1e6 / gap_ns; i++)
			span_after(gap_ns, new);
		ck_assert_msg(error_from(new) < 0.005, "%g to %g GHz, every %g ns", old, new,
			      gap_ns);
	}
}

START_TEST(old_rate_is_not_confirmed_at_a_new_speed)
{
	open_at(0.6);
	for (int i = 0; i < 100; i++)
		span_after(1000, 0.6);
	ck_assert_int_eq(span_after(1000, 0.6), PMCYC_RATE_CONFIRMED_);
	for (int i = 0; i < 1000; i++)
		ck_assert(span_after(1000, 1.75) != PMCYC_RATE_CONFIRMED_ ||
			  error_from(1.75) < 0.05);
}

START_TEST(one_pause_of_the_counter_changes_no_rate)
{
	open_at(2);
	for (int i = 0; i < 10000; i++) {
		span_after(i % 1000 ? 0 : 20000, 0);
		ck_assert_int_ne(span_after(300, 2), PMCYC_RATE_REPLACED_);
		ck_assert_double_le(error_from(2), 0.001);
	}
}

/* A pause of 3% in a long stretch, between stretches that are too short to show that much. */
START_TEST(small_pause_in_a_long_stretch_changes_no_rate)
{
	for (int run = 0; run < 100; run++) {
		open_at(2);
		span_after(2000, 2);
		span_after(2000, 2);
		now_ns += 3000;
		span_after(100000, 2);
		span_after(2000, 2);
		ck_assert_double_le(error_from(2), 0.001);
	}
}

START_TEST(sleep_between_spans_changes_no_rate)
{
	open_at(2);
	for (int i = 0; i < 1000; i++) {
		now_ns += 1e6;
		c.epoch++;
		ck_assert_int_eq(span_after(1e5, 2), PMCYC_RATE_IN_DOUBT_);
	}
	ck_assert_uint_eq(pmcyc_hz(&c), 2000000000);
}

START_TEST(wander_is_no_change)
{
	int confirmed = 0;

	open_at(2);
	for (int i = 0; i < 100000; i++) {
		const enum pmcyc_rate_state_ state = span_after(1000, 2 + 2e-4 * sin(i / 1e3));

		ck_assert_int_ne(state, PMCYC_RATE_REPLACED_);
		confirmed += state == PMCYC_RATE_CONFIRMED_;
	}
	ck_assert_int_gt(confirmed, 99000);
	ck_assert_double_le(error_from(2), 3e-4);
}

SUITE(any_new_speed_is_learnt_within_a_millisecond, old_rate_is_not_confirmed_at_a_new_speed,
      one_pause_of_the_counter_changes_no_rate, small_pause_in_a_long_stretch_changes_no_rate,
      sleep_between_spans_changes_no_rate, wander_is_no_change)
