// SPDX-License-Identifier: MIT
/* Each warning of calibrate, and how the result is grouped. */
#include "lib/calibration/checks.h"
#include "pmcyc/show/calibration.h"
#include "lib/base/warning.h"
#include "suite.h"

static struct measurement cpus[3];
static const struct calibration run = { .count = 3, .cpus = cpus };

static struct measurement *healthy(void)
{
	for (int i = 0; i < 3; i++) {
		cpus[i] = (struct measurement){
			.cpu = 2 * i,
			.first = cpus,
			.type = core_type_of(i == 1 ? 0x410fd083 : 0x410fd034),
			.fit = { .ratio = 40, .error_ppm = 1 },
			.stated_hz = 50000000,
			.kernel_hz = 50000020,
			.kernel_hz_error = 100,
			.step = 1,
			.timer_ns = 10,
			.counter_ns = 5,
			.syscall_ns = 150,
			.idle_share = 1,
		};
	}
	return &cpus[1];
}

/* The codes must be these, and the last must concern CPU 2 alone and give a remedy. */
static void expect(const char *codes, const char *words)
{
	const struct warning *last = NULL;
	struct warnings warnings = { 0 };
	char found[256] = "";

	check_calibration(&run, &warnings);
	array_for_each(warning, warnings.all) {
		snprintf(found + strlen(found), 64, "%s%s", last ? " " : "", warning->code);
		last = warning;
	}
	ck_assert_str_eq(found, codes);
	if (last) {
		ck_assert_msg(strstr(last->message, words), "%s", last->message);
		ck_assert(!strncmp(last->message, "CPU 2: ", 7) && *last->fix);
	}
	warnings_free(&warnings);
}

START_TEST(healthy_machine_has_none)
{
	healthy();
	expect("", "");
}

START_TEST(cntfrq_of_0_on_one_core)
{
	healthy()->stated_hz = 0;
	expect("cntfrq-differs cntfrq-wrong", "says 0 Hz");
	ck_assert_double_eq_tol(cpu_hz(&cpus[1]), 2e9, 1e3);
}

START_TEST(moving_rate)
{
	healthy()->fit = (struct fit){ .ratio = 20, .lowest = 11.8, .highest = 30, .moved = true };
	expect("rate-moved", "590.000 to 1500.000 MHz");
	healthy()->fit.noisy = true;
	expect("noisy", "disturbed");
}

START_TEST(rate_that_never_settles)
{
	struct warm_up *w = &healthy()->warm_up;

	w->outcome = WARM_UP_UNSETTLED;
	w->lowest = 24;
	w->highest = 40;
	expect("unsettled", "between 1200 and 2000 MHz");
}

START_TEST(slow_read_of_the_timer_is_no_trap)
{
	healthy()->timer_ns = 60;
	cpus[1].syscall_ns = 100;
	expect("", "");
}

START_TEST(faulty_timers)
{
	healthy()->step = 17;
	expect("timer-coarse", "17 at a time");
	healthy()->timer_ns = 200;
	expect("timer-trapped", "200 ns");
	healthy()->misreads = 3;
	expect("timer-misreads", "3 times");
}

START_TEST(faulty_counters)
{
	healthy()->counter_ns = 2000;
	expect("counter-trapped", "KVM");
	healthy()->idle_share = 0.02;
	expect("stops-in-idle", "2%");
	healthy()->source = PMCYC_SOURCE_TIMER;
	expect("estimated", "estimate");
}

START_TEST(cpus_are_grouped_by_core_type)
{
	const struct cpu_choice choice = { 0 };
	struct calibration_result result;
	json_t *document;
	char *types;

	healthy();
	ck_assert(calibration_sum_up(&result, &run, &choice));
	document = calibration_json(&result);
	calibration_result_free(&result);
	types = json_dumps(json_object_get(document, "core_types"), JSON_COMPACT);
	ck_assert_str_eq(
		types,
		"[{\"name\":\"Cortex-A53\",\"cpus\":[0,4]},{\"name\":\"Cortex-A72\",\"cpus\":[2]}]");
	ck_assert_str_eq(core_type_of(0x7f0f1230).name, "implementer 0x7f part 0x123");
	free(types);
	json_decref(document);
}

SUITE(healthy_machine_has_none, cntfrq_of_0_on_one_core, moving_rate, rate_that_never_settles,
      slow_read_of_the_timer_is_no_trap, faulty_timers, faulty_counters,
      cpus_are_grouped_by_core_type)
