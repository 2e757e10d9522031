// SPDX-License-Identifier: MIT
/* How pmcyc selftest judges the timing of work of known length. */
#include <signal.h>

#include "lib/selftest/verdicts.h"
#include "suite.h"

static struct source_timing exact(bool reads_counter)
{
	struct source_timing timing = { .finished = true,
					.reads_counter = reads_counter,
					.hz = 2.4e9,
					.divisions = { 80, false },
					.divisions_expected = 80,
					.lowest_hz_after_wfe = 2.4e9 };

	for (int i = 0; i < CHAINS; i++)
		timing.chains[i].cycles = chain_lengths[i];
	return timing;
}

#define RESULT(timing, check) judge_timing(&(timing), check, 0).result

START_TEST(a_counter_must_be_within_a_few_cycles)
{
	struct source_timing timing = exact(true);

	for (int check = 0; check < TIMING_CHECKS; check++)
		ck_assert_int_eq(RESULT(timing, check), CHECK_OK);
	timing.chains[1].cycles = 27;
	ck_assert_int_eq(RESULT(timing, CHECK_ADDITIONS), CHECK_OK);
	timing.chains[1].cycles = 26;
	ck_assert_int_eq(RESULT(timing, CHECK_ADDITIONS), CHECK_FAILED);
	timing.divisions.cycles = 70;
	ck_assert_int_eq(RESULT(timing, CHECK_ORDERING), CHECK_FAILED);
}

START_TEST(an_estimate_must_be_within_a_quarter_or_flagged)
{
	struct source_timing timing = exact(false);

	timing.chains[2].cycles = 0;
	ck_assert_int_eq(RESULT(timing, CHECK_ADDITIONS), CHECK_FAILED);
	timing.chains[2].below_noise = true;
	timing.chains[3].cycles = 7600;
	ck_assert_int_eq(RESULT(timing, CHECK_ADDITIONS), CHECK_OK);
	ck_assert_int_eq(RESULT(timing, CHECK_ORDERING), CHECK_SKIPPED);
	for (int i = 0; i < CHAINS; i++)
		timing.chains[i].below_noise = true;
	ck_assert_int_eq(RESULT(timing, CHECK_ADDITIONS), CHECK_SKIPPED);
}

START_TEST(false_flags_and_a_rate_that_wfe_lowered_fail)
{
	struct source_timing timing = exact(true);

	timing.false_flags = 0.03;
	timing.lowest_hz_after_wfe = 72e6;
	ck_assert_int_eq(RESULT(timing, CHECK_FLAGS), CHECK_FAILED);
	ck_assert_int_eq(RESULT(timing, CHECK_WFE), CHECK_FAILED);
}

START_TEST(a_crash_fails_every_check_and_is_named)
{
	const struct source_timing timing = { 0 };

	for (int check = 0; check < TIMING_CHECKS; check++) {
		ck_assert_int_eq(judge_timing(&timing, check, SIGILL).result, CHECK_FAILED);
		ck_assert_str_eq(judge_timing(&timing, check, SIGILL).why, "Illegal instruction");
	}
}

SUITE(a_counter_must_be_within_a_few_cycles, an_estimate_must_be_within_a_quarter_or_flagged,
      false_flags_and_a_rate_that_wfe_lowered_fail, a_crash_fails_every_check_and_is_named)
