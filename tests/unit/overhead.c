// SPDX-License-Identifier: MIT
/* Measuring the overhead and noise of system calls, from made-up empty spans. */
#include <pmcyc.h>

#include "suite.h"

#define USUAL_CYCLES 2200
#define SLOW_CYCLES 5000

static struct pmcyc_page_ page;
static struct pmcyc_clock c;
static int made, slow_spans, noise_cycles;

static struct pmcyc_reading_ empty_span(struct pmcyc_clock *clock)
{
	const int slow = made % 4 == 1 && made / 4 < slow_spans;
	const uint64_t cycles =
		slow ? SLOW_CYCLES : USUAL_CYCLES + (uint64_t)(noise_cycles * uniform());

	(void)clock;
	made++;
	return (struct pmcyc_reading_){ cycles, 2 * cycles / 16 };
}

static void measure(int slow, int noise)
{
	c = (struct pmcyc_clock){ .page = &page,
				  .source = PMCYC_SOURCE_PERF_SYSCALL,
				  .counts = PMCYC_COUNTS_THREAD | PMCYC_COUNTS_KERNEL,
				  .has_counter = 1,
				  .tick_step = 1,
				  .cycles_per_tick = 16 };
	made = 0;
	slow_spans = slow;
	noise_cycles = noise;
	pmcyc_time_empty_spans_(&c, (struct pmcyc_site_){ empty_span, 0, 0 }, &c.overhead);
}

START_TEST(a_few_slow_spans_are_not_noise)
{
	for (int slow = 0; slow <= 5; slow++) {
		measure(slow, 10);
		ck_assert_uint_le(c.overhead.counted - USUAL_CYCLES, 10);
		ck_assert_msg(!pmcyc_noise_flag_(&c, 30), "with %d slow spans", slow);
	}
}

START_TEST(spans_that_all_differ_are_noise)
{
	int flagged = 0;

	for (int run = 0; run < 100; run++) {
		measure(0, 1000);
		flagged += pmcyc_noise_flag_(&c, 400) == PMCYC_BELOW_NOISE;
		ck_assert_uint_eq(pmcyc_noise_flag_(&c, 2000), 0);
	}
	ck_assert_int_ge(flagged, 90);
}

SUITE(a_few_slow_spans_are_not_noise, spans_that_all_differ_are_noise)
