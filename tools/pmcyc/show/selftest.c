// SPDX-License-Identifier: MIT
#include "selftest.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#include "status.h"
#include "table.h"
#include "timing.h"

static const char *const check_names[CHECKS] = { "readable", "advances", "sleep", "perf",
						 "repeats" };
static const char *const cost_names[COSTS] = { "read", "read_ordered", "ticks",	       "now_ns",
					       "span", "cycles_span",  "clock_gettime" };

static struct named_cpus by_state(const struct diagnosis *diagnosis)
{
	struct named_cpus states = { 0 };

	array_for_each(status, diagnosis->cpus)
		named_cpus_add(&states, status->state, status->cpu);
	return states;
}

static json_t *machine_json(const struct selftest *test)
{
	struct named_cpus states = by_state(&test->diagnosis);
	json_t *counts = json_object();
	struct utsname system;

	array_for_each(state, states.all)
		json_object_set_new(counts, state->name,
				    json_integer((json_int_t)cpuset_count(&state->cpus)));
	free(states.all.items);
	uname(&system);
	return json_pack("{ss ss ss so so so sI sI}", "pmcyc", PMCYC_VERSION, "kernel",
			 system.release, "architecture", system.machine, "module",
			 module_json(&test->diagnosis.module), "states", counts, "governors",
			 named_cpus_json(&test->governors), "perf_event_paranoid",
			 (json_int_t)test->perf_event_paranoid, "perf_user_access",
			 (json_int_t)test->perf_user_access);
}

static json_t *cpu_json(const struct tested_cpu *tested)
{
	json_t *checks = json_object(), *costs = json_object();
	json_t *row = json_pack("{si ss sI so so}", "cpu", tested->cpu, "core_type",
				core_type_of(tested->midr).name, "midr", (json_int_t)tested->midr,
				"checks", checks, "cost_cycles", costs);

	for (int i = 0; i < CHECKS; i++)
		json_object_set_new(checks, check_names[i], check_json(tested->checks[i]));
	for (int i = 0; i < COSTS && tested->has_costs; i++)
		json_object_set_new(costs, cost_names[i], json_real(tested->costs[i]));
	if (tested->has_idle_share)
		json_object_update_new(row, json_pack("{sf sb}", "idle_share", tested->idle_share,
						      "stops_in_idle", tested->stops_in_idle));
	if (tested->has_rate)
		json_object_update_new(row,
				       json_pack("{sf sf sf sI}", "hz", tested->hz, "error_ppm",
						 tested->error_ppm, "timer_hz", tested->timer_hz,
						 "timer_step", (json_int_t)tested->timer_step));
	return row;
}

json_t *selftest_json(const struct selftest *test, const struct cpu_choice *choice)
{
	json_t *rows = json_array();

	array_for_each(tested, test->cpus)
		json_array_append_new(rows, cpu_json(tested));
	return json_pack("{si so so so so so}", "format", 1, "machine", machine_json(test), "cpus",
			 rows, "timing", timing_json(test), "warnings",
			 warnings_json(&test->warnings), "skipped", skipped_json(choice));
}

static void print_machine(const struct selftest *test)
{
	const struct module_status *module = &test->diagnosis.module;
	struct named_cpus states = by_state(&test->diagnosis);
	struct utsname system;

	uname(&system);
	printf("pmcyc %s selftest\n", PMCYC_VERSION);
	print_wrapped(stdout, 2, "Kernel: %s, %s; perf_event_paranoid %lld, perf_user_access %lld",
		      system.release, system.machine, test->perf_event_paranoid,
		      test->perf_user_access);
	if (module->loaded)
		printf("Module: loaded, %s access, repair %s; CPUs:", module->access,
		       module->repair);
	else
		printf("Module: not loaded; CPUs:");
	array_for_each(state, states.all)
		printf(" %zu %s", cpuset_count(&state->cpus), state->name);
	array_for_each(governor, test->governors.all)
		printf("%s %s", governor == test->governors.all.items ? "\nGovernors:" : "",
		       governor->name);
	putchar('\n');
	free(states.all.items);
}

static bool alike(const struct tested_cpu *a, const struct tested_cpu *b)
{
	for (int i = 0; i < CHECKS; i++) {
		if (a->checks[i].result != b->checks[i].result ||
		    strcmp(a->checks[i].why, b->checks[i].why) != 0)
			return false;
	}
	return a->midr == b->midr && a->stops_in_idle == b->stops_in_idle &&
	       fabs(a->hz - b->hz) <= 0.01 * a->hz;
}

static void print_figures(const struct tested_cpu *tested)
{
	if (tested->has_rate)
		printf("  rate: %.3f MHz within %.2f ppm; timer %.0f Hz, step %llu\n",
		       tested->hz / 1e6, tested->error_ppm, tested->timer_hz,
		       (unsigned long long)tested->timer_step);
	if (tested->has_idle_share)
		printf("  in idle: the counter %s (it saw %.0f%% of a sleep)\n",
		       tested->stops_in_idle ? "stops" : "runs on, or the CPU was busy",
		       100 * tested->idle_share);
	if (!tested->has_costs)
		return;
	for (int i = 0; i < COSTS; i++)
		printf("%s %s %.1f",
		       !i		? "  cycles a call, loop included:" :
		       i == 2 || i == 5 ? ",\n   " :
					  ",",
		       cost_names[i], tested->costs[i]);
	putchar('\n');
}

static void print_alike(const struct selftest *test, const struct tested_cpu *first,
			struct cpuset *done)
{
	struct cpuset cpus = { 0 };
	struct cpulist list;

	array_for_each(tested, test->cpus) {
		if (!cpuset_has(done, tested->cpu) && alike(first, tested)) {
			cpuset_add(&cpus, tested->cpu);
			cpuset_add(done, tested->cpu);
		}
	}
	printf("CPU %s: %s, MIDR 0x%08x\n", cpuset_format(&cpus, &list),
	       core_type_of(first->midr).name, first->midr);
	for (int i = 0; i < CHECKS; i++)
		check_print("  ", check_names[i], first->checks[i]);
	print_figures(first);
}

void selftest_print(const struct selftest *test, const struct cpu_choice *choice)
{
	struct cpuset done = { 0 };

	print_machine(test);
	array_for_each(tested, test->cpus) {
		if (!cpuset_has(&done, tested->cpu))
			print_alike(test, tested, &done);
	}
	timing_print(test);
	array_for_each(each, choice->skipped)
		printf("%s%d (%s)", each == choice->skipped.items ? "Skipped CPU " : ", ",
		       each->cpu, each->reason);
	if (choice->skipped.count)
		putchar('\n');
	array_for_each(warning, test->warnings.all)
		print_wrapped(stdout, 2, "Note: %s", warning->message);
	printf("Checks: %zu ok, %zu failed, %zu skipped\n", selftest_count(test, CHECK_OK),
	       selftest_count(test, CHECK_FAILED), selftest_count(test, CHECK_SKIPPED));
}
