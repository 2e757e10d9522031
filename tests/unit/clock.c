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
	const struct pmcyc_clock c = { .speed.hz = 5800000000, .timer.hz = 19200000 };
	const uint64_t seconds = CENTURY_NS / 1000000000;

	ck_assert_uint_eq(pmcyc_ns_to_cycles(&c, CENTURY_NS), seconds * c.speed.hz);
	ck_assert_uint_eq(pmcyc_ns_to_ticks(&c, CENTURY_NS), seconds * c.timer.hz);
	ck_assert_uint_eq(pmcyc_cycles_to_ns(&c, seconds * c.speed.hz), CENTURY_NS);
	ck_assert_uint_eq(pmcyc_ticks_to_ns(&c, seconds * c.timer.hz), CENTURY_NS);
	ck_assert_uint_eq(pmcyc_cycles_to_ticks(&c, seconds * c.speed.hz), seconds * c.timer.hz);
	ck_assert_uint_eq(pmcyc_ticks_to_cycles(&c, seconds * c.timer.hz), seconds * c.speed.hz);
}

START_TEST(scale_of_now_holds_for_a_century)
{
	static const uint32_t rates[] = { 1000000, 19200000, 54000000, 1000000000, 1050000000 };

	for (size_t i = 0; i < COUNT(rates); i++) {
		const uint64_t ticks = CENTURY_NS / 1000000000 * rates[i];
		struct pmcyc_clock c;

		pmcyc_set_now_scale_(&c.timer, rates[i]);
		ck_assert_uint_eq(
			ticks * c.timer.ns_whole +
				(uint64_t)((unsigned __int128)ticks * c.timer.ns_fraction >> 64),
			CENTURY_NS);
	}
}

static struct pmcyc_clock model;

/* 2 GHz, a tick of 40 ns, an overhead of 80 cycles, and a slack of 128. */
static void expect(uint64_t cycles, uint64_t ticks, struct pmcyc_span wanted)
{
	struct pmcyc_span span;

	pmcyc_set_timer_(&model.timer, 25000000, 1, 0);
	model.overhead = (struct pmcyc_overhead_){ .counted = 80, .timed = 80, .jitter = 48 };
	pmcyc_set_rate_(&model, (struct pmcyc_rate_){ 80, 5e-4 }, 0);
	span = pmcyc_make_span_(&model, cycles, ticks);
	ck_assert_uint_eq(span.cycles, wanted.cycles);
	ck_assert_double_eq(span.ns, wanted.ns);
	ck_assert_uint_eq(span.flags, wanted.flags);
}

START_TEST(time_resolves_less_than_a_tick)
{
	expect(87, 1, (struct pmcyc_span){ .cycles = 7, .ns = 3.5 });
	expect(70, 0, (struct pmcyc_span){ 0 });
}

START_TEST(estimates_of_a_few_ticks_are_below_the_noise)
{
	const unsigned int flags = PMCYC_ESTIMATED | PMCYC_BELOW_NOISE;

	expect(PMCYC_NO_CYCLES_, 0, (struct pmcyc_span){ .flags = flags });
	expect(PMCYC_NO_CYCLES_, 8,
	       (struct pmcyc_span){ .cycles = 560, .ns = 280, .flags = flags });
	expect(PMCYC_NO_CYCLES_, 9,
	       (struct pmcyc_span){ .cycles = 640, .ns = 320, .flags = PMCYC_ESTIMATED });
}

START_TEST(a_count_by_system_call_is_flagged_if_short_or_delayed)
{
	model.source.by_call = 1;
	expect(580, 7, (struct pmcyc_span){ .cycles = 500, .ns = 250, .flags = PMCYC_BELOW_NOISE });
	expect(8080, 101, (struct pmcyc_span){ .cycles = 8000, .ns = 4000 });
	expect(8080 + 1000, 101,
	       (struct pmcyc_span){ .cycles = 8000, .ns = 4000, .flags = PMCYC_ESTIMATED });
	/* No call is that slow, so the core was faster. */
	expect(16080, 101,
	       (struct pmcyc_span){ .cycles = 16000, .ns = 4000, .flags = PMCYC_RATE_CHANGED });
	model.source.by_call = 0;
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

START_TEST(inline_path_gives_what_the_slow_path_would)
{
	const struct pmcyc_mark mark = { 1000, 1000, 0, 0 };

	expect(80, 1, (struct pmcyc_span){ 0 });
	model.speed.check_at.ticks = UINT64_MAX;
	for (int i = 0; i < 100000; i++) {
		const uint64_t ticks = 2 + (random_bits() >> (40 + random_bits() % 24));
		const uint64_t cycles = ticks * 80 + random_bits() % 257 - 128;
		const struct pmcyc_span slow = pmcyc_make_span_(&model, cycles, ticks);
		const struct pmcyc_span quick = pmcyc_span_until_(
			&model, mark, (struct pmcyc_reading_){ 1000 + cycles, 1000 + ticks });

		if (quick.cycles != slow.cycles || quick.ns != slow.ns || quick.flags || slow.flags)
			ck_abort_msg("%lu cycles in %lu ticks", cycles, ticks);
	}
}

START_TEST(clock_source_flags_its_spans)
{
	struct pmcyc_clock c;
	struct pmcyc_mark mark;
	struct pmcyc_span span;
	uint64_t hz;

	errno = EDOM;
	ck_assert_int_eq(pmcyc_open_source(&c, PMCYC_SOURCE_CLOCK), 0);
	ck_assert_int_eq(errno, EDOM);
	mark = pmcyc_begin(&c);
	hz = pmcyc_hz(&c);
	usleep(5000);
	span = pmcyc_end(&c, mark);
	ck_assert_uint_eq(span.flags & ~(PMCYC_MIGRATED | PMCYC_RATE_CHANGED),
			  PMCYC_ESTIMATED | PMCYC_PREEMPTED);
	ck_assert_double_ge(span.ns, 4.9e6);
	ck_assert_double_eq_tol((double)span.cycles / span.ns, (double)hz / 1e9, 1e-3);
	ck_assert(!pmcyc_reports_interrupts(&c) && pmcyc_interrupts_so_far(&c).last_irq == -1);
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
      time_resolves_less_than_a_tick, estimates_of_a_few_ticks_are_below_the_noise,
      a_count_by_system_call_is_flagged_if_short_or_delayed, long_spans_take_time_from_the_timer,
      sleep_and_speed_are_flagged, lost_and_absurd_counts_become_estimates,
      timer_that_goes_back_wraps_nothing, inline_path_gives_what_the_slow_path_would,
      clock_source_flags_its_spans, bad_requests_are_refused)
