// SPDX-License-Identifier: MIT
/* The report's arithmetic on a simulated core: 25 MHz of timer, whose read takes 40 ns. */
#include "trace/report/overhead.h"
#include "suite.h"

#define MARK_CYCLES 50
#define TIMER_READ 1.0

static struct speed speed;
static double now; /* in ticks */

static void start(bool misses_time)
{
	const struct trace_header header = {
		.hz = 500000000,
		.tick_hz = 25000000,
		.timing = { .timer_read = TIMER_READ,
			    .noise = 1.5F,
			    .tick_step = 1,
			    .misses_time = misses_time },
	};

	speed_init(&speed, &header);
}

/* The gap between two marks that have these cycles between them. */
static struct gap run(double cycles, double ratio)
{
	const double before = floor(now);
	struct gap gap = { cycles + MARK_CYCLES + TIMER_READ * ratio, 0 };

	now += gap.cycles / ratio;
	gap.ticks = floor(now) - before;
	speed_add(&speed, gap);
	return gap;
}

static struct overhead learn_overhead(double ratio)
{
	struct empty_gaps gaps = { 0 };

	for (int i = 0; i < EMPTY_CALLS; i++)
		empty_gaps_add(&gaps, &speed, run(0, ratio), true);
	return empty_gaps_overhead(&gaps, &speed);
}

START_TEST(short_calls_are_right_at_each_speed)
{
	static const double ratios[] = { 20, 96, 60, 20 };
	struct overhead overhead;

	start(false);
	overhead = learn_overhead(20);
	for (size_t i = 0; i < COUNT(ratios); i++) {
		struct gap own = { 0, 0 };

		/* The marks show a rise. A fall comes from the recorder's probe, which is a little off. */
		if (ratios[i] < speed.rate.ratio)
			speed_set(&speed, 1.005 * ratios[i]);
		for (int call = 0; call < 40; call++)
			own = less_overhead(&overhead, &speed, run(200, ratios[i]), true);
		ck_assert_double_eq_tol(own.cycles, 200, 4);
		ck_assert_double_eq_tol(own.ticks * ratios[i], 200, 8);
	}
}

START_TEST(call_across_a_change_has_the_timers_time)
{
	struct overhead overhead;
	struct gap own;

	start(true);
	overhead = learn_overhead(20);
	own = less_overhead(&overhead, &speed, (struct gap){ 1e6, 2e4 }, true);
	ck_assert_double_eq_tol(own.ticks, 2e4, 5);
}

START_TEST(counter_that_misses_time_teaches_nothing)
{
	start(true);
	run(1e6, 10);
	ck_assert(speed.rate.ratio == 20);
	speed_set(&speed, 96);
	speed_set(&speed, 0);
	ck_assert(speed.rate.ratio == 96);
}

START_TEST(pauses_do_not_lower_the_speed_and_interrupts_do_not_raise_it)
{
	start(false);
	for (int i = 0; i < 1000; i++) {
		run(2000, 20);
		/* WFE; and an interrupt of 100 ticks between a mark's two reads. */
		if (i % 3 == 0) {
			speed_add(&speed, (struct gap){ 100, 2500 });
		} else if (i % 3 == 1) {
			speed_add(&speed, (struct gap){ 100, 5 + 100 });
			speed_add(&speed, (struct gap){ 100 + 2000, 5 });
		}
		ck_assert_double_eq_tol(speed.rate.ratio, 20, 0.2);
	}
}

/* Five gaps in six take 2 ticks, and the sixth takes 3. One has an interrupt in it as well. */
START_TEST(coarse_timer_does_not_round_the_overhead)
{
	struct empty_gaps gaps = { 0 };
	struct overhead overhead;

	start(true);
	speed_set(&speed, 96);
	for (int i = 0; i < EMPTY_CALLS; i++) {
		const double ticks = i == 1 ? 100 : i % 6 ? 2 : 3;

		empty_gaps_add(&gaps, &speed, (struct gap){ 96 * ticks, ticks }, false);
	}
	overhead = empty_gaps_overhead(&gaps, &speed);
	ck_assert_double_eq_tol(overhead_cycles(&overhead, &speed), 96 * (2 + 16.0 / 95), 0.01);
}

/* The mean of the middle half alone is 203 here, and in general it varies more between threads. */
START_TEST(overhead_leaves_out_only_the_outliers)
{
	double values[] = { 190, 190, 190, 200, 200, 210, 210, 210, 228, 228, 9000, 188 };

	ck_assert_double_eq_tol(usual_value(values, 12, 0), 204, 0.01);
}

START_TEST(cycles_of_a_shared_cpu)
{
	start(false);
	/* Another task had half of the time; the CPU was idle for half of it. */
	ck_assert_double_eq(speed_own_cycles(&speed, 20, (struct gap){ 2e6, 1e5 }, 5e4), 1e6);
	ck_assert_double_eq(speed_own_cycles(&speed, 20, (struct gap){ 1e6, 1e5 }, 5e4), 1e6);
}

SUITE(short_calls_are_right_at_each_speed, call_across_a_change_has_the_timers_time,
      counter_that_misses_time_teaches_nothing,
      pauses_do_not_lower_the_speed_and_interrupts_do_not_raise_it,
      coarse_timer_does_not_round_the_overhead, overhead_leaves_out_only_the_outliers,
      cycles_of_a_shared_cpu)
