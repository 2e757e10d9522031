// SPDX-License-Identifier: MIT
/* bench.h: its statistics on made-up samples, and its bookkeeping and output on real ones. */
#include <jansson.h>
#include <pmcyc/bench.h>
#include <unistd.h>

#include "suite.h"

START_TEST(stats_of_known_values)
{
	double values[100];
	struct pmcyc_stats s;

	for (int i = 0; i < 100; i++)
		values[i] = i * 37 % 100 + 1;
	s = pmcyc_stats_of_(values, 100);
	ck_assert(s.median == 50.5 && s.min == 1 && s.p90 == 90 && s.p99 == 99 && s.max == 100);
	ck_assert(s.low == 40 && s.high == 61);
}

/* By the binomial itself, for every size. */
START_TEST(interval_holds_the_median_95_times_in_100)
{
	static double values[600];

	for (int n = PMCYC_FEWEST_SAMPLES_; n <= 600; n++) {
		double term = pow(0.5, n), outside = 0;
		int low;

		for (int i = 0; i < n; i++)
			values[i] = i;
		low = (int)pmcyc_stats_of_(values, n).low;
		for (int k = 0; k <= low; k++) {
			outside += 2 * term;
			term = term * (n - k) / (k + 1);
		}
		ck_assert_msg(outside <= 0.05 && (n < 100 || outside > 0.025), "%d: %f", n,
			      outside);
	}
}

/* A machine that drifts, slows the second of each pair, ties often and has outliers. */
static int alarms(int runs, size_t pairs, double shift, double level)
{
	static double differences[1000];
	int raised = 0;

	for (int run = 0; run < runs; run++) {
		for (size_t i = 0; i < pairs; i++) {
			const double later = floor(3 * uniform() + 2 * sin((double)i / 40)) +
					     (random_bits() % 50 ? 0 : 1000 / uniform());

			differences[i] = (random_bits() >> 40 & 1 ? later : -later) + shift;
		}
		raised += pmcyc_chance_(differences, pairs) <= level;
	}
	return raised;
}

START_TEST(false_alarms_stay_within_the_level)
{
	ck_assert_int_le(alarms(4000, 20, 0, 0.05), 200);
	ck_assert_int_le(alarms(2000, 300, 0, 0.01), 20);
	ck_assert_int_gt(alarms(1000, 300, 0, 0.5), 20);
}

START_TEST(one_cycle_is_found_and_ties_are_not)
{
	double ties[50] = { 0 };

	ck_assert_int_eq(alarms(100, 1000, 1, 0.01), 100);
	ck_assert_double_eq(pmcyc_chance_(ties, 50), 1);
}

static struct pmcyc_clock c;
static struct pmcyc_bench b, other;
static int setups, runs;

static void start(const char *name)
{
	ck_assert_int_eq(pmcyc_open_source(&c, PMCYC_SOURCE_CLOCK), 0);
	pmcyc_bench_init(&b, &c, name);
	pmcyc_bench_init(&other, &c, NULL);
	b.warm_up_seconds = other.warm_up_seconds = 0.01;
}

static void count_setup(void *unused)
{
	(void)unused;
	setups++;
}

static void nap_at_times(void *every)
{
	ck_assert_int_eq(setups, ++runs);
	if (runs % *(int *)every == 0)
		usleep(2000);
}

START_TEST(preempted_samples_are_counted_and_left_out)
{
	int every = 4;

	start("naps");
	b.setup = count_setup;
	b.run = nap_at_times;
	b.data = &every;
	b.samples = 30;
	ck_assert_int_eq(pmcyc_bench_run(&b), 0);
	ck_assert(b.result.repetitions == 1 && !(b.result.flags & PMCYC_SPOILED));
	ck_assert_uint_ge(b.result.migrated + b.result.preempted, 9);
	ck_assert_uint_eq(b.result.count, b.result.used + b.result.migrated + b.result.preempted);

	every = 1;
	ck_assert_int_eq(pmcyc_bench_run(&b), 0);
	ck_assert(b.result.flags & PMCYC_PREEMPTED && b.result.used == 60 &&
		  b.result.ns.min > 1.9e6);

	other.setup = count_setup;
	other.run = nap_at_times;
	other.data = &every;
	ck_assert_int_eq(pmcyc_bench_compare(&b, &other).error, -EBUSY);
	pmcyc_bench_free(&b);
	pmcyc_bench_free(&other);
}

START_TEST(bad_settings_run_nothing)
{
	start("bad");
	ck_assert_int_eq(pmcyc_bench_run(&b), -EINVAL);
	ck_assert_int_eq(pmcyc_bench_compare(&b, &other).error, -EINVAL);
	b.samples = SIZE_MAX / 2 + 4;
	PMCYC_BENCH_LOOP(&b)
		runs++;
	ck_assert(b.result.error == -EINVAL && runs == 0);
}

static unsigned char input[16] = "the fixed input";

static void tally_input(void *fixed)
{
	*(int *)fixed += !memcmp(input, "the fixed input", sizeof(input));
	runs++;
}

START_TEST(inputs_are_half_fixed_and_put_back)
{
	int fixed = 0;

	start("fixed");
	b.run = tally_input;
	b.data = &fixed;
	b.repetitions = 1;
	b.warm_up_seconds = 1e-12;
	ck_assert_int_eq(pmcyc_bench_compare_inputs(&b, &other, input, sizeof(input)).error, 0);
	ck_assert(fixed >= 31 && 2 * fixed == runs && other.name == NULL);
	ck_assert_str_eq((char *)input, "the fixed input");
	pmcyc_bench_free(&b);
	pmcyc_bench_free(&other);
}

static json_t *as_json(void)
{
	FILE *file = tmpfile();
	json_t *document;

	ck_assert_int_eq(pmcyc_bench_print_json(&b, 1, file), 0);
	rewind(file);
	document = json_loadf(file, 0, NULL);
	fclose(file);
	ck_assert_ptr_nonnull(document);
	return document;
}

START_TEST(json_keeps_names_as_text)
{
	const char *name, *error;
	double median, per_byte;
	json_t *document;
	char noise[6] = { 0 };

	start("a\"\\\n\xc3\xa9\xf0\x9f\x90\x8c\xff");
	document = as_json();
	ck_assert(!json_unpack(document, "{s[{ss ss}]}", "benchmarks", "name", &name, "error",
			       &error));
	ck_assert_str_eq(name, "a\"\\\n\xc3\xa9\xf0\x9f\x90\x8c\xef\xbf\xbd");
	json_decref(document);

	b.bytes = 8;
	PMCYC_BENCH_LOOP(&b)
		PMCYC_KEEP(getppid());
	document = as_json();
	ck_assert(!json_unpack(document, "{s[{s{sF} s{sF}}]}", "benchmarks", "cycles", "median",
			       &median, "cycles_per_byte", "median", &per_byte));
	ck_assert(b.result.repetitions > 1 && fabs(median / b.result.cycles.median - 1) < 1e-12);
	ck_assert_double_eq_tol(8 * per_byte / median, 1, 1e-12);
	json_decref(document);

	b.name = noise;
	for (int i = 0; i < 3000; i++) {
		for (int at = 0; at < 5; at++)
			noise[at] = (char)(random_bits() >> 32 | (at % 4 ? 0x80 : 0xc0));
		json_decref(as_json());
	}
	pmcyc_bench_free(&b);
}

/* No emulated core runs two instructions at once, so these counts stand for one that does. */
START_TEST(instructions_tell_small_work_from_none)
{
	struct pmcyc_bench_result r = { .flags = PMCYC_BENCH_EMPTY,
					.repetitions = 1000,
					.instructions = -1 };
	double work = -1;

	pmcyc_keep_least_(&work,
			  &(struct pmcyc_event){ .count = 1000, .flags = PMCYC_EVENT_SCALED });
	pmcyc_bench_set_instructions_(&r, work, 5 * 2080);
	ck_assert(r.flags == PMCYC_BENCH_EMPTY && r.instructions == -1);
	for (int i = 0; i < 3; i++)
		pmcyc_keep_least_(&work, &(struct pmcyc_event){ .count = i == 1 ? 2050 : 3400 });
	pmcyc_bench_set_instructions_(&r, work, 5 * 2080);
	ck_assert(r.flags == PMCYC_BENCH_EMPTY && r.instructions == 0);
	pmcyc_bench_set_instructions_(&r, 3050, 5 * 2080);
	ck_assert(!r.flags && fabs(r.instructions - 1) < 0.05);
}

/* Of 20 samples, this many are interrupted, and take 5,000 cycles where the others take 100. */
static void conclude_with_interrupts(uint32_t interrupted)
{
	start("interrupts");
	b.samples = 20;
	b.repetitions = 1;
	ck_assert_int_eq(pmcyc_bench_prepare_(&b, NULL), 0);
	for (uint32_t i = 0; i < 20; i++)
		b.samples_[i] =
			i < interrupted ?
				(struct pmcyc_span){ .cycles = 5000, .flags = PMCYC_INTERRUPTED } :
				(struct pmcyc_span){ .cycles = 100 };
	b.result.count = b.unspoiled_ = 20;
	b.result.interrupted = interrupted;
	ck_assert_int_eq(pmcyc_bench_conclude_(&b), 0);
	pmcyc_bench_free(&b);
}

START_TEST(interrupted_samples_are_left_out_unless_they_are_most)
{
	conclude_with_interrupts(10);
	ck_assert(b.result.used == 10 && b.result.cycles.max == 100);
	ck_assert(!(b.result.flags & PMCYC_INTERRUPTED));
	conclude_with_interrupts(11);
	ck_assert(b.result.used == 20 && b.result.cycles.median == 5000);
	ck_assert(b.result.flags & PMCYC_INTERRUPTED);
}

START_TEST(bad_events_keep_the_timing)
{
	start("events");
	b.events = "r99999,page-fualts,page-faults,}";
	b.repetitions = 1;
	PMCYC_BENCH_LOOP(&b)
		PMCYC_KEEP(getppid());
	ck_assert(!b.result.error && b.result.ns.median > 0 && b.result.event_count == 4);
	ck_assert(b.result.events[0].error == -ERANGE && b.result.events[1].error == -ENOENT);
	ck_assert(b.result.events[1].flags == PMCYC_EVENT_NOT_COUNTED &&
		  b.result.events[3].error == -EINVAL);
	ck_assert_str_eq(pmcyc_nearest_event_(b.result.events[1].name), "page-faults");
	pmcyc_bench_free(&b);
}

START_TEST(saved_samples_are_bounded)
{
	json_t *document, *saved;

	start("many");
	b.samples = 25000;
	b.repetitions = 1;
	PMCYC_BENCH_LOOP(&b)
		PMCYC_KEEP(runs);
	document = as_json();
	ck_assert(!json_unpack(document, "{s[{so}]}", "benchmarks", "sample_ns", &saved));
	ck_assert_uint_eq(json_array_size(saved), 25000 / 3);
	json_decref(document);
	pmcyc_bench_free(&b);
}

SUITE(interrupted_samples_are_left_out_unless_they_are_most, instructions_tell_small_work_from_none,
      bad_events_keep_the_timing, saved_samples_are_bounded, stats_of_known_values,
      interval_holds_the_median_95_times_in_100, false_alarms_stay_within_the_level,
      one_cycle_is_found_and_ties_are_not, preempted_samples_are_counted_and_left_out,
      bad_settings_run_nothing, inputs_are_half_fixed_and_put_back, json_keeps_names_as_text)
