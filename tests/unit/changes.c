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

static struct run_set runs_of(size_t count, double mean, double deviation)
{
	struct run_set set = { 0 };

	/* Each run's own samples agree closely, and so would hide how much the runs differ. */
	while (count--)
		run_set_add(&set,
			    mean + deviation * sqrt(-2 * log(uniform())) *
					    cos(2 * M_PI * uniform()),
			    1e-5, 1e-4);
	return set;
}

/* Of 400 comparisons, those whose interval leaves out no change. */
static int alarms(size_t old_runs, size_t new_runs, double change, double old_deviation,
		  double new_deviation)
{
	int count = 0;

	for (int i = 0; i < 400; i++) {
		const struct run_set old = runs_of(old_runs, 5, old_deviation),
				     new = runs_of(new_runs, 5 + change, new_deviation);

		count += fabs(new.mean - old.mean) > half_interval(&old, &new, 0.05, 0.005);
	}
	return count;
}

START_TEST(false_alarms_are_near_their_chance)
{
	ck_assert_int_le(alarms(1, 1, 0, 0.005, 0.005), 32);
	ck_assert_int_le(alarms(1, 2, 0, 0.1, 0.1), 32);
	ck_assert_int_le(alarms(2, 2, 0, 0.1, 0.1), 32);
	ck_assert_int_le(alarms(4, 10, 0, 0.1, 0.01), 36);
	ck_assert_int_le(alarms(5, 5, 0, 0.1, 0.1), 32);
	ck_assert_int_ge(alarms(5, 5, 0, 0.1, 0.1), 8);
}

START_TEST(a_change_of_three_deviations_is_found)
{
	ck_assert_int_ge(alarms(5, 5, 0.03, 0.01, 0.01), 380);
}

SUITE(t_is_that_of_the_tables, false_alarms_are_near_their_chance,
      a_change_of_three_deviations_is_found)
