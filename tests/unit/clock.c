// SPDX-License-Identifier: MIT
/* The header's arithmetic, and the source "clock". */
#include <pmcyc.h>
#include <unistd.h>

#include "suite.h"

#define CENTURY_NS (UINT64_C(36525) * 86400 * 1000000000)

START_TEST(conversions_are_exact)
{
	for (int i = 0; i < 200000; i++) {
		const uint64_t value = random_bits() >> random_bits() % 64;
		const uint64_t from = (random_bits() >> (24 + random_bits() % 40)) | 1;
		const uint64_t to = random_bits() >> (24 + random_bits() % 40);
		const unsigned __int128 exact = (unsigned __int128)value * to / from;

		if (pmcyc_rescale_(value, from, to) != (exact >> 64 ? UINT64_MAX : exact))
			ck_abort_msg("%lu * %lu / %lu", value, to, from);
	}
}

START_TEST(a_century_fits)
{
	const struct pmcyc_clock c = { .hz = 5800000000, .tick_hz = 19200000 };
	const uint64_t seconds = CENTURY_NS / 1000000000;

	ck_assert_uint_eq(pmcyc_ns_to_cycles(&c, CENTURY_NS), seconds * c.hz);
	ck_assert_uint_eq(pmcyc_ns_to_ticks(&c, CENTURY_NS), seconds * c.tick_hz);
	ck_assert_uint_eq(pmcyc_cycles_to_ns(&c, seconds * c.hz), CENTURY_NS);
	ck_assert_uint_eq(pmcyc_ticks_to_ns(&c, seconds * c.tick_hz), CENTURY_NS);
	ck_assert_uint_eq(pmcyc_cycles_to_ticks(&c, seconds * c.hz), seconds * c.tick_hz);
	ck_assert_uint_eq(pmcyc_ticks_to_cycles(&c, seconds * c.tick_hz), seconds * c.hz);
}

START_TEST(scale_of_now_holds_for_a_century)
{
	static const uint32_t rates[] = { 1000000, 19200000, 54000000, 1000000000, 1050000000 };

	for (size_t i = 0; i < COUNT(rates); i++) {
		const uint64_t ticks = CENTURY_NS / 1000000000 * rates[i];
		struct pmcyc_clock c;

		pmcyc_set_now_scale_(&c, rates[i]);
		ck_assert_uint_eq(
			ticks * c.ns_whole +
				(uint64_t)((unsigned __int128)ticks * c.ns_fraction >> 64),
			CENTURY_NS);
	}
}

/* 2 GHz, a tick of 40 ns, and an overhead of 80 cycles. */
static struct pmcyc_clock model(void)
{
	struct pmcyc_clock c = { .tick_hz = 25000000,
				 .tick_step = 1,
				 .ns_per_tick = 40,
				 .overhead = { .counted = 80, .timed = 80 },
				 .slack_cycles = 128,
				 .tolerance = 1e-3 };

	pmcyc_set_rate_(&c, 80, 0);
	return c;
}

static void expect(uint64_t cycles, uint64_t ticks, struct pmcyc_span wanted)
{
	const struct pmcyc_clock c = model();
	const struct pmcyc_span span = pmcyc_make_span_(&c, cycles, ticks, &c.overhead, 1);

	ck_assert_uint_eq(span.cycles, wanted.cycles);
	ck_assert_double_eq(span.ns, wanted.ns);
	ck_assert_uint_eq(span.flags, wanted.flags);
}

START_TEST(time_resolves_less_than_a_tick)
{
	expect(87, 1, (struct pmcyc_span){ .cycles = 7, .ns = 3.5 });
	expect(70, 0, (struct pmcyc_span){ 0 });
}

START_TEST(time_is_the_timers_while_the_rate_is_in_doubt)
{
	const struct pmcyc_clock c = model();
	const struct pmcyc_span span = pmcyc_make_span_(&c, 120, 3, &c.overhead, 0);

	/* A third of the cycles, and so of the three ticks. At the old rate, it would be 20. */
	ck_assert(span.cycles == 40 && span.ns == 40 && !span.flags);
}

START_TEST(time_at_the_edge_of_a_flag_needs_no_rate)
{
	struct pmcyc_clock c = model();
	struct pmcyc_span span;

	c.tolerance = 0.9;
	span = pmcyc_make_span_(&c, 160, 8, &c.overhead, 0);
	/* Half of the eight ticks. Less the overhead at the old rate, it would be seven. */
	ck_assert(span.cycles == 80 && span.ns == 160 && !span.flags);
}

START_TEST(long_spans_take_time_from_the_timer)
{
	expect(80000080 + 5000, 1000001, (struct pmcyc_span){ .cycles = 80005000, .ns = 4e7 });
}

START_TEST(sleep_and_speed_are_flagged)
{
	expect(1080, 1000001,
	       (struct pmcyc_span){ .cycles = 1000, .ns = 4e7, .flags = PMCYC_RATE_CHANGED });
	expect(12080, 101,
	       (struct pmcyc_span){ .cycles = 12000, .ns = 4000, .flags = PMCYC_RATE_CHANGED });
}

START_TEST(lost_and_absurd_counts_become_estimates)
{
	const struct pmcyc_span estimate = { .cycles = 8000, .ns = 4000, .flags = PMCYC_ESTIMATED };

	expect(PMCYC_NO_CYCLES_, 101, estimate);
	expect(100000000000000, 101, estimate);
}

START_TEST(timer_that_goes_back_wraps_nothing)
{
	expect(1080, (uint64_t)-511,
	       (struct pmcyc_span){ .cycles = 1000, .ns = 500, .flags = PMCYC_RATE_CHANGED });
}

START_TEST(inline_test_passes_nothing_that_would_be_flagged)
{
	const struct pmcyc_clock c = model();
	int agreed = 0;

	for (int i = 0; i < 100000; i++) {
		const uint64_t ticks = 6 + (random_bits() >> (30 + random_bits() % 34));
		const uint64_t cycles = ticks * 80 + random_bits() % 800 - 400;

		if (pmcyc_agrees_(&c, cycles, ticks, c.agree_window + 1) !=
		    (llabs((long long)(cycles - ticks * 80)) <= 128))
			ck_abort_msg("%lu cycles in %lu ticks", cycles, ticks);
		agreed += pmcyc_agrees_(&c, cycles, ticks, c.agree_window + 1) &&
			  !pmcyc_make_span_(&c, cycles, ticks, &c.overhead, 1).flags;
	}
	ck_assert_int_gt(agreed, 30000);
}

START_TEST(clock_source_flags_its_spans)
{
	struct pmcyc_clock c;
	struct pmcyc_mark mark;
	struct pmcyc_span span;

	errno = EDOM;
	ck_assert_int_eq(pmcyc_open_source(&c, PMCYC_SOURCE_CLOCK), 0);
	ck_assert_int_eq(errno, EDOM);
	mark = pmcyc_begin(&c);
	usleep(5000);
	span = pmcyc_end(&c, mark);
	ck_assert_uint_eq(span.flags & ~PMCYC_MIGRATED, PMCYC_ESTIMATED | PMCYC_PREEMPTED);
	ck_assert_double_ge(span.ns, 4.9e6);
	ck_assert_double_eq_tol((double)span.cycles / span.ns, (double)pmcyc_hz(&c) / 1e9, 1e-3);
	pmcyc_close(&c);
}

START_TEST(bad_requests_are_refused)
{
	struct pmcyc_clock c;

	ck_assert_int_eq(pmcyc_open(&c, 64), -EINVAL);
	pmcyc_close(&c);
	ck_assert_int_eq(pmcyc_open_source(&c, PMCYC_SOURCES), -EINVAL);
	ck_assert_int_eq(pmcyc_source_by_name("perf-"), -EINVAL);
	ck_assert_int_eq(pmcyc_source_by_name("PERF\r\n"), PMCYC_SOURCE_PERF);
}

SUITE(conversions_are_exact, a_century_fits, scale_of_now_holds_for_a_century,
      time_resolves_less_than_a_tick, time_is_the_timers_while_the_rate_is_in_doubt,
      time_at_the_edge_of_a_flag_needs_no_rate, long_spans_take_time_from_the_timer,
      sleep_and_speed_are_flagged, lost_and_absurd_counts_become_estimates,
      timer_that_goes_back_wraps_nothing, inline_test_passes_nothing_that_would_be_flagged,
      clock_source_flags_its_spans, bad_requests_are_refused)
