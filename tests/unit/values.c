// SPDX-License-Identifier: MIT
/* Values as people type them. */
#include "lib/machine/cpuset.h"
#include "lib/base/units.h"
#include "suite.h"

static struct cpuset set;
static struct cpulist list;

START_TEST(cpu_lists_as_typed)
{
	static const char *const cases[][2] = {
		{ "0", "0" },
		{ "3,1,2", "1-3" },
		{ " 0 - 2 , 8,\r\n", "0-2,8" },
		{ "1 3", "1,3" },
		{ "63-64,8191", "63-64,8191" },
		{ "010", "10" },
		{ "", "" },
	};

	for (size_t i = 0; i < COUNT(cases); i++) {
		ck_assert_ptr_null(cpuset_parse(&set, cases[i][0]));
		ck_assert_str_eq(cpuset_format(&set, &list), cases[i][1]);
	}
}

START_TEST(bad_cpu_lists_name_the_cause)
{
	static const char *const cases[][2] = {
		{ "3-1", "backwards" },
		{ "8192", "8191" },
		{ "99999999999999999999999", "8191" },
		{ "-1", "expected" },
		{ "1-", "expected" },
		{ "1,,2", "expected" },
		{ "0x3", "expected" },
		{ "1-2-3", "expected" },
	};

	for (size_t i = 0; i < COUNT(cases); i++)
		ck_assert_ptr_nonnull(strstr(cpuset_parse(&set, cases[i][0]) ?: "", cases[i][1]));
}

START_TEST(any_set_survives_its_list)
{
	for (int run = 0; run < 50; run++) {
		struct cpuset original = { 0 };

		/* The first has the longest list. */
		for (int cpu = 0; cpu < CPUSET_MAX; cpu++) {
			if (run ? uniform() < run / 50.0 : cpu % 3 != 2)
				cpuset_add(&original, cpu);
		}
		ck_assert_ptr_null(cpuset_parse(&set, cpuset_format(&original, &list)));
		ck_assert_mem_eq(&set, &original, sizeof(set));
	}
}

START_TEST(times)
{
	static const char *const good[] = {
		"1500", "1.5s", " 1500 MS ", "1.5e6us", "1500000\xc2\xb5s", "0.025min"
	};
	static const char *const bad[] = { "",	  "0",	  "-1",	 "1,5",	  "nan",
					   "inf", "1e30", "5 m", "5ms x", "s" };
	uint64_t ns = 0;

	for (size_t i = 0; i < COUNT(good); i++) {
		ck_assert_ptr_null(parse_time(good[i], NS_PER_MS, &ns));
		ck_assert_uint_eq(ns, 1500 * NS_PER_MS);
	}
	for (size_t i = 0; i < COUNT(bad); i++)
		ck_assert_msg(parse_time(bad[i], NS_PER_MS, &ns), "'%s'", bad[i]);
}

START_TEST(counts)
{
	static const char *const bad[] = { "", "0", "-1", "1.5", "1,000", "18446744073709551616" };
	uint64_t count = 0;

	ck_assert(!parse_count(" 012 ", &count) && count == 12);
	for (size_t i = 0; i < COUNT(bad); i++)
		ck_assert_msg(parse_count(bad[i], &count), "'%s'", bad[i]);
}

SUITE(cpu_lists_as_typed, bad_cpu_lists_name_the_cause, any_set_survives_its_list, times, counts)
