// SPDX-License-Identifier: MIT
/* The interval of pmcyc compare, on runs whose truth is known. */
#include "lib/benchmarks/interval.h"
#include "suite.h"

START_TEST(t_is_that_of_the_tables)
{
	ck_assert_double_eq_tol(t_limit(1, 0.01), 63.657, 0.01);
	ck_assert_double_eq_tol(t_limit(2, 0.01), 9.925, 0.002);
	ck_assert_double_eq_tol(t_limit(8, 0.001), 5.041, 0.002);
	ck_assert_double_eq_tol(t_limit(30, 0.05), 2.042, 0.002);
	ck_assert_double_eq_tol(t_limit(1e4, 0.01), 2.576, 0.002);
	ck_assert_double_eq_tol(t_limit(2, 1e-5), 316.2, 3);
}

static double normal(void)
{
	return sqrt(-2 * log(uniform())) * cos(2 * M_PI * uniform());
}

/* Each run's own samples agree closely, and so would hide how much the runs differ. */
static struct observations draw(struct observation *all, size_t count, double mean,
				double deviation, double slow_share)
{
	for (size_t i = 0; i < count; i++)
		all[i] = (struct observation){ mean + deviation * normal() +
						       (uniform() < slow_share ? log(1.4) : 0),
					       1e-5, 1e-4, i, false };
	return (struct observations){ all, count };
}

/* Whether the whole interval is beyond the limit. */
static bool is_beyond(struct observations a, struct observations b, double chance, double limit)
{
	struct run_set old, new;

	mark_odd_runs(a, b);
	old = run_set_of(a);
	new = run_set_of(b);
	return fabs(new.mean - old.mean) > limit &&
	       fabs(new.mean - old.mean) - half_interval(&old, &new, chance, 0.005) > limit;
}

/* Of 400 comparisons, those whose interval leaves out no change. */
static int alarms(size_t old_runs, size_t new_runs, double change, double old_deviation,
		  double new_deviation)
{
	struct observation old[10], new[10];
	int count = 0;

	for (int i = 0; i < 400; i++) {
		const struct observations first = draw(old, old_runs, 5, old_deviation, 0);

		count += is_beyond(first, draw(new, new_runs, 5 + change, new_deviation, 0), 0.05,
				   0);
	}
	return count;
}

START_TEST(false_alarms_are_near_their_chance)
{
	ck_assert_int_le(alarms(1, 1, 0, 0.005, 0.005), 32);
	ck_assert_int_le(alarms(1, 2, 0, 0.1, 0.1), 32);
	ck_assert_int_le(alarms(2, 2, 0, 0.1, 0.1), 32);
	ck_assert_int_le(alarms(4, 10, 0, 0.1, 0.01), 36);
	ck_assert_int_le(alarms(5, 5, 0, 0.03, 0.03), 32);
	ck_assert_int_ge(alarms(5, 5, 0, 0.03, 0.03), 8);
	/* Runs as noisy as this are now and then taken for odd ones, which narrows the interval. */
	ck_assert_int_le(alarms(5, 5, 0, 0.1, 0.1), 40);
}

START_TEST(a_change_of_three_deviations_is_found)
{
	ck_assert_int_ge(alarms(5, 5, 0.03, 0.01, 0.01), 380);
}

/* Of 400 comparisons in a suite of 20, in which one run in ten is 40% slower, those that fail a gate of 2%. */
static int caught(double factor)
{
	struct observation old[5], new[5];
	int count = 0;

	for (int i = 0; i < 400; i++) {
		const struct observations first = draw(old, 5, 5, 0.01, 0.1);

		count +=
			is_beyond(first, draw(new, 5, 5 + log(factor), 0.01, 0.1), 0.01 / 40, 0.02);
	}
	return count;
}

START_TEST(slow_runs_neither_hide_a_change_nor_make_one)
{
	ck_assert_int_ge(caught(2), 392);
	ck_assert_int_ge(caught(1.5), 380);
	ck_assert_int_le(caught(1), 1);
}

static unsigned int odd_ones(const double *factors, size_t count)
{
	struct observation all[8], steady[5] = { 0 };
	unsigned int mask = 0;

	for (size_t i = 0; i < count; i++)
		all[i] = (struct observation){ .value = log(factors[i]), .run = i };
	mark_odd_runs((struct observations){ steady, 5 }, (struct observations){ all, count });
	for (size_t i = 0; i < count; i++)
		mask |= (unsigned int)all[i].odd << all[i].run;
	return mask;
}

START_TEST(odd_runs_are_those_far_from_the_rest)
{
	ck_assert_uint_eq(odd_ones((double[]){ 1, 1.5, 1, 1, 1.005 }, 5), 2);
	ck_assert_uint_eq(odd_ones((double[]){ 0.5, 1, 1, 1, 1 }, 5), 1);
	ck_assert_uint_eq(odd_ones((double[]){ 1.4, 1, 1.4, 1, 1.4 }, 5), 1 | 4 | 16);
	ck_assert_uint_eq(odd_ones((double[]){ 0.9, 1.2, 1.05, 0.95, 1.1 }, 5), 0);
	ck_assert_uint_eq(odd_ones((double[]){ 1, 1.4, 1.4 }, 3), 0);
	ck_assert_uint_eq(odd_ones((double[]){ 1, 9 }, 2), 0);
}

START_TEST(the_runs_that_are_said_to_be_needed_suffice)
{
	struct run_set set = { .count = 5, .variance = 0.05 * 0.05 };

	set.count = (size_t)runs_needed(&set, &set, 0.001, 0.005, 0.02);
	ck_assert_double_le(half_interval(&set, &set, 0.001, 0.005), 0.02);
	ck_assert_double_ge(half_interval(&set, &set, 0.001, 0.005), 0.019);
}

SUITE(t_is_that_of_the_tables, false_alarms_are_near_their_chance,
      a_change_of_three_deviations_is_found, slow_runs_neither_hide_a_change_nor_make_one,
      odd_runs_are_those_far_from_the_rest, the_runs_that_are_said_to_be_needed_suffice)
