// SPDX-License-Identifier: MIT
/* The overhead and the noise that made-up empty spans show, with 16 cycles in a tick. */
#include <pmcyc.h>

#include "suite.h"

#define RATIO 16

static const struct pmcyc_timer_ timer = { .step = 1, .read = 2 };

/* "counted" gives each span's cycles. Its time is always 100 cycles and a read of the timer. */
static struct pmcyc_overhead_ overhead_of(double (*counted)(int index))
{
	static struct pmcyc_empty_spans_ spans;

	for (spans.count = 0; spans.count < PMCYC_EMPTY_SPANS_;) {
		const double interrupt = spans.count % 50 == 7 ? 5000 : 0;

		pmcyc_add_empty_span_(&spans, counted(spans.count) + interrupt,
				      floor((100 + interrupt) / RATIO + timer.read + uniform()),
				      RATIO);
	}
	return pmcyc_overhead_of_(&spans, &timer, RATIO);
}

/* Each of two barriers adds up to 10 cycles, one time in four. */
static double with_barriers(int index)
{
	(void)index;
	return 90 + (uniform() < 0.25 ? floor(11 * uniform()) : 0) +
	       (uniform() < 0.25 ? floor(11 * uniform()) : 0);
}

static double with_slow_calls(int index)
{
	return index % 12 ? 2200 : 5000;
}

static double all_different(int index)
{
	(void)index;
	return 2200 + floor(1000 * uniform());
}

START_TEST(varying_barriers_and_interrupts_move_it_by_a_cycle_at_most)
{
	for (int run = 0; run < 100; run++) {
		const struct pmcyc_overhead_ overhead = overhead_of(with_barriers);

		ck_assert_uint_le(overhead.counted - 90, 1);
		ck_assert_double_eq_tol(overhead.timed, 100, 2);
	}
}

START_TEST(slow_system_calls_are_not_noise)
{
	const struct pmcyc_overhead_ overhead = overhead_of(with_slow_calls);

	ck_assert(overhead.counted == 2200 && overhead.spread == 0);
	ck_assert_double_lt(overhead.jitter, PMCYC_READ_JITTER_ + 10);
}

START_TEST(spans_that_all_differ_are_noise)
{
	ck_assert_double_gt(overhead_of(all_different).jitter, 1000);
}

SUITE(varying_barriers_and_interrupts_move_it_by_a_cycle_at_most, slow_system_calls_are_not_noise,
      spans_that_all_differ_are_noise)
