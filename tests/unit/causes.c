// SPDX-License-Identifier: MIT
/* Dividing a stretch of time among its causes, and adding up a CPU's stalls. */
#include <pmcyc/impl/causes.h>
#include <stdio.h>

#include "lib/jitter/stalls.h"
#include "suite.h"

/* 10,000 ticks on a core with 20 cycles to the tick. */
static struct pmcyc_stretch_ stretch_of(double cycles, bool is_tracked)
{
	return (struct pmcyc_stretch_){ .ticks = 10000,
					.cycles = cycles,
					.rate = { 20, 0.001 },
					.noise = 5,
					.is_tracked = is_tracked };
}

START_TEST(every_cause_gets_its_part)
{
	struct pmcyc_stretch_ s = stretch_of(20 * 3000, true);

	s.parts[PMCYC_CAUSE_INTERRUPT] = 500;
	s.parts[PMCYC_CAUSE_TASK] = 1000;
	s.parts[PMCYC_CAUSE_ASLEEP] = 4000;
	ck_assert_double_eq(pmcyc_divide_stretch_(&s), 1);
	ck_assert_double_eq(s.parts[PMCYC_CAUSE_PAUSED], 2000);
	ck_assert_double_eq(s.parts[PMCYC_CAUSE_WORK], 2500);
	ck_assert_double_eq(s.parts[PMCYC_CAUSE_UNKNOWN], 0);
	ck_assert_int_eq(pmcyc_largest_part_(&s, PMCYC_CAUSES), PMCYC_CAUSE_ASLEEP);
	ck_assert_int_eq(pmcyc_largest_part_(&s, PMCYC_CAUSE_ASLEEP), PMCYC_CAUSE_WORK);
}

START_TEST(noise_and_the_rates_error_are_no_pause)
{
	struct pmcyc_stretch_ within = stretch_of(20 * 9981, true),
			      beyond = stretch_of(20 * 9979, true);

	pmcyc_divide_stretch_(&within);
	pmcyc_divide_stretch_(&beyond);
	ck_assert_double_eq(within.parts[PMCYC_CAUSE_WORK], 10000);
	ck_assert_double_eq(beyond.parts[PMCYC_CAUSE_PAUSED], 21);
}

START_TEST(work_is_claimed_only_if_all_else_could_be_seen)
{
	struct pmcyc_stretch_ no_module = stretch_of(20 * 6000, false),
			      no_counter = stretch_of(-1, true);

	no_counter.parts[PMCYC_CAUSE_INTERRUPT] = 100;
	pmcyc_divide_stretch_(&no_module);
	pmcyc_divide_stretch_(&no_counter);
	ck_assert_double_eq(no_module.parts[PMCYC_CAUSE_PAUSED], 4000);
	ck_assert_double_eq(no_module.parts[PMCYC_CAUSE_UNKNOWN], 6000);
	ck_assert_double_eq(no_counter.parts[PMCYC_CAUSE_PAUSED], 0);
	ck_assert_double_eq(no_counter.parts[PMCYC_CAUSE_UNKNOWN], 9900);
}

START_TEST(delays_never_exceed_the_stretch)
{
	struct pmcyc_stretch_ s = stretch_of(0, true);

	s.parts[PMCYC_CAUSE_INTERRUPT] = 5000;
	s.parts[PMCYC_CAUSE_ASLEEP] = 15000;
	ck_assert_double_eq(pmcyc_divide_stretch_(&s), 0.5);
	ck_assert_double_eq(s.parts[PMCYC_CAUSE_ASLEEP], 7500);
	ck_assert_double_eq(s.parts[PMCYC_CAUSE_PAUSED] + s.parts[PMCYC_CAUSE_WORK], 0);
}

START_TEST(totals_are_followed_across_reuse_and_cpus)
{
	struct pmcyc_delays_seen_ seen = { 0 };

	ck_assert_uint_eq(pmcyc_delay_growth_(seen.entries, 1, 100), 100);
	ck_assert_uint_eq(pmcyc_delay_growth_(seen.entries, 1, 130), 30);
	ck_assert_uint_eq(pmcyc_delay_growth_(seen.entries, 2, 500), 500);
	/* The thread ran for 700 cycles, and moved to a CPU whose counter is 5,000 behind. */
	ck_assert_double_eq(pmcyc_cycles_on_cpu_(&seen, (uint64_t)-4300, (uint64_t)-5000, 0), 700);
	ck_assert_double_lt(pmcyc_cycles_on_cpu_(&seen, 900, (uint64_t)-5000, 1), 0);
}

START_TEST(stalls_of_any_number_of_tasks_are_all_counted)
{
	static struct stalls stalls;
	uint64_t count = 0;

	stalls_init(&stalls, 1000);
	for (uint64_t i = 1; i <= 200; i++) {
		struct stall stall = { 10 * i, i * 37 % 201, { PMCYC_CAUSE_TASK, -1, "" } };

		snprintf(stall.culprit.name, sizeof(stall.culprit.name), "task-%d", (int)i);
		stalls_add(&stalls, &stall);
	}
	stalls_sort(&stalls);
	for (size_t i = 0; i < stalls.culprit_count; i++)
		count += stalls.culprits[i].count;
	ck_assert_uint_eq(count, 200);
	ck_assert_str_eq(stalls.culprits[0].culprit.name, "");
	ck_assert_uint_eq(stalls.total_ns, 200 * 201 / 2);
	for (size_t i = 0; i < LONGEST_STALLS; i++)
		ck_assert_uint_eq(stalls.longest[i].ns, 200 - i);
}

SUITE(every_cause_gets_its_part, noise_and_the_rates_error_are_no_pause,
      work_is_claimed_only_if_all_else_could_be_seen, delays_never_exceed_the_stretch,
      totals_are_followed_across_reuse_and_cpus, stalls_of_any_number_of_tasks_are_all_counted)
