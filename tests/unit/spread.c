// SPDX-License-Identifier: MIT
/* The percentiles of a function's times. */
#include "trace/report/spread.h"
#include "suite.h"

START_TEST(percentiles_go_by_rank)
{
	struct spread spread = { 0 };

	ck_assert_uint_eq(spread_percentile(&spread, 50), 0);
	for (int i = 1; i <= 1000; i++)
		spread_add(&spread, i == 1000 ? 5e9 : 1000.0 * i);
	ck_assert_double_eq_tol((double)spread_percentile(&spread, 50), 500e3, 4e3);
	ck_assert_double_eq_tol((double)spread_percentile(&spread, 99), 990e3, 8e3);
	ck_assert_double_eq_tol((double)spread_percentile(&spread, 99.9), 999e3, 8e3);
	ck_assert_uint_eq(spread_percentile(&spread, 99.95), 5000000000);
	ck_assert_uint_eq(spread_count_between(&spread, 0, 4096), 4);
	ck_assert_uint_eq(spread_count_between(&spread, 4096, UINT64_MAX), 996);
	spread_clear(&spread);
}

START_TEST(odd_values_are_counted_at_the_ends)
{
	struct spread spread = { 0 };

	spread_add(&spread, -3);
	spread_add(&spread, NAN);
	spread_add(&spread, INFINITY);
	ck_assert_uint_eq(spread_percentile(&spread, 50), 0);
	ck_assert_uint_eq(spread_count_between(&spread, 1, UINT64_MAX), 1);
	spread_clear(&spread);
}

START_TEST(an_interval_has_only_its_own_calls)
{
	struct spread all = { 0 }, before = { 0 }, gain;

	spread_add(&all, 1e6);
	gain = spread_take_gain(&all, &before);
	ck_assert(gain.count == 1 && gain.max == 1000000);
	spread_clear(&gain);
	spread_add(&all, 100);
	spread_add(&all, 120);
	gain = spread_take_gain(&all, &before);
	ck_assert(gain.count == 2 && gain.min == 100 && gain.max == 120 && gain.sum == 220);
	spread_clear(&gain);
	spread_clear(&all);
	spread_clear(&before);
}

SUITE(percentiles_go_by_rank, odd_values_are_counted_at_the_ends,
      an_interval_has_only_its_own_calls)
