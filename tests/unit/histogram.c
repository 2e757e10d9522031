// SPDX-License-Identifier: MIT
/* The histogram, against exact sorting. */
#include <pmcyc/histogram.h>
#include <pthread.h>
#include <stdlib.h>

#include "suite.h"

#define MOST 3000

static int ascending(const void *a, const void *b)
{
	const uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;

	return (x > y) - (x < y);
}

static uint64_t draw(size_t shape)
{
	switch (shape % 5) {
	case 0:
		return random_bits() >> random_bits() % 64;
	case 1:
		return random_bits() % 200;
	case 2: /* the edges of buckets */
		return (UINT64_C(1) << random_bits() % 64) + random_bits() % 3 - 1;
	case 3: /* ties, and a long tail */
		return random_bits() % 100 ? 1234 : (uint64_t)(1e4 / uniform());
	default:
		return UINT64_MAX - random_bits() % 2;
	}
}

static void check_against(const struct pmcyc_hist *h, uint64_t *values, size_t count)
{
	long double sum = 0;

	qsort(values, count, sizeof(*values), ascending);
	for (size_t i = 0; i < count; i++)
		sum += values[i];
	ck_assert_uint_eq(pmcyc_hist_count(h), count);
	ck_assert_uint_eq(pmcyc_hist_min(h), values[0]);
	ck_assert_uint_eq(pmcyc_hist_max(h), values[count - 1]);
	ck_assert(fabsl(pmcyc_hist_mean(h) * count - sum) <= sum * (sum < 1e19 ? 1e-12 : 0.008));
	for (size_t permille = 0; permille <= 1000; permille += permille < 980 ? 35 : 1) {
		const size_t rank = (permille * count + 999) / 1000;
		const uint64_t exact = values[rank ? rank - 1 : 0];
		const uint64_t got = pmcyc_hist_percentile(h, (double)permille / 10);

		if ((got > exact ? got - exact : exact - got) > exact / 128)
			ck_abort_msg("%zu per mille of %zu: %lu, not %lu", permille, count, got,
				     exact);
	}
}

START_TEST(percentiles_of_merged_parts_match_sorting)
{
	static struct pmcyc_hist parts[3];
	static uint64_t values[MOST];

	for (size_t round = 0; round < 300; round++) {
		const size_t count = round < 20 ? 1 + round :
				     round < 30 ? 1000 :
						  1 + random_bits() % MOST;

		for (int i = 0; i < 3; i++)
			pmcyc_hist_init(&parts[i]);
		for (size_t i = 0; i < count; i++) {
			values[i] = draw(round);
			pmcyc_hist_record(&parts[random_bits() % 3], values[i]);
		}
		pmcyc_hist_merge(&parts[0], &parts[1]);
		pmcyc_hist_merge(&parts[0], &parts[2]);
		check_against(&parts[0], values, count);
	}
}

START_TEST(empty_gives_zeros_and_spoiled_spans_stay_out)
{
	static struct pmcyc_hist h, all;

	pmcyc_hist_record_span(&h, (struct pmcyc_span){ .cycles = 9, .flags = PMCYC_MIGRATED });
	ck_assert(!pmcyc_hist_count(&h) && !pmcyc_hist_min(&h) && !pmcyc_hist_percentile(&h, 50));
	ck_assert_double_eq(pmcyc_hist_mean(&h), 0);
	pmcyc_hist_record_span(&h, (struct pmcyc_span){ .cycles = 64, .flags = PMCYC_ESTIMATED });
	pmcyc_hist_merge(&all, &h);
	ck_assert(pmcyc_hist_spoiled(&all) == 1 && pmcyc_hist_percentile(&all, NAN) == 64);
	ck_assert(pmcyc_hist_count_below(&all, 64) == 0 && pmcyc_hist_count_below(&all, 65) == 1);
}

static void *record_many(void *h)
{
	for (int i = 0; i < 2000000; i++)
		pmcyc_hist_record(h, 1000 + i % 1000);
	return NULL;
}

START_TEST(merging_beside_the_writer_loses_nothing)
{
	static struct pmcyc_hist live, copy;
	pthread_t writer;
	uint64_t seen = 0;

	ck_assert_int_eq(pthread_create(&writer, NULL, record_many, &live), 0);
	while (seen < 2000000) {
		pmcyc_hist_init(&copy);
		pmcyc_hist_merge(&copy, &live);
		ck_assert_uint_ge(pmcyc_hist_count(&copy), seen);
		seen = pmcyc_hist_count(&copy);
	}
	pthread_join(writer, NULL);
	ck_assert_double_eq(pmcyc_hist_mean(&live), 1499.5);
}

SUITE(percentiles_of_merged_parts_match_sorting, empty_gives_zeros_and_spoiled_spans_stay_out,
      merging_beside_the_writer_loses_nothing)
