// SPDX-License-Identifier: MIT
/* The block for a bug report. CPUs that fare alike share their lines. */
#include "selftest.h"

#include <math.h>
#include <string.h>

#include "../warning.h"

static void print_machine(const json_t *machine)
{
	const json_t *module = json_object_get(machine, "module");
	const char *name;
	json_t *each;
	size_t i;

	printf("pmcyc %s selftest\nKernel: %s, %s; perf_event_paranoid %.0f, perf_user_access %.0f\n",
	       text_of(machine, "pmcyc"), text_of(machine, "kernel"),
	       text_of(machine, "architecture"), number_of(machine, "perf_event_paranoid"),
	       number_of(machine, "perf_user_access"));
	if (json_is_true(json_object_get(module, "loaded")))
		printf("Module: loaded, %s access, repair %s; CPUs:", text_of(module, "access"),
		       text_of(module, "repair"));
	else
		printf("Module: not loaded; CPUs:");
	json_object_foreach(json_object_get(machine, "states"), name, each)
		printf(" %.0f %s", json_number_value(each), name);
	json_array_foreach(json_object_get(machine, "governors"), i, each)
		printf("%s %s", i ? "" : "\nGovernors:", text_of(each, "name"));
	putchar('\n');
}

static bool alike(const json_t *a, const json_t *b)
{
	static const char *const keys[] = { "midr", "checks" };

	for (size_t i = 0; i < sizeof(keys) / sizeof(keys[0]); i++) {
		if (!json_equal(json_object_get(a, keys[i]), json_object_get(b, keys[i])))
			return false;
	}
	return json_object_get(a, "stops_in_idle") == json_object_get(b, "stops_in_idle") &&
	       fabs(number_of(a, "hz") - number_of(b, "hz")) <= 0.01 * number_of(a, "hz");
}

static void print_figures(const json_t *row)
{
	json_t *costs = json_object_get(row, "cost_cycles"), *cost;
	const char *name, *mark = "  cycles a call, loop included:";

	if (json_object_get(row, "hz"))
		printf("  rate: %.3f MHz within %.2f ppm; timer %.0f Hz, step %.0f\n",
		       number_of(row, "hz") / 1e6, number_of(row, "error_ppm"),
		       number_of(row, "timer_hz"), number_of(row, "timer_step"));
	if (json_object_get(row, "idle_share"))
		printf("  in idle: the counter %s (it saw %.0f%% of a sleep)\n",
		       json_is_true(json_object_get(row, "stops_in_idle")) ?
			       "stops" :
			       "runs on, or the CPU was busy",
		       100 * number_of(row, "idle_share"));
	json_object_foreach(costs, name, cost) {
		printf("%s %s %.1f", mark, name, json_number_value(cost));
		mark = ",";
	}
	if (json_object_size(costs))
		putchar('\n');
}

static void print_alike(const json_t *rows, const json_t *first, struct cpuset *done)
{
	struct cpuset cpus = { 0 };
	struct cpulist list;
	const char *name;
	json_t *each;
	size_t i;

	json_array_foreach(rows, i, each) {
		if (!cpuset_has(done, (int)number_of(each, "cpu")) && alike(first, each)) {
			cpuset_add(&cpus, (int)number_of(each, "cpu"));
			cpuset_add(done, (int)number_of(each, "cpu"));
		}
	}
	printf("CPU %s: %s, MIDR 0x%08x\n", cpuset_format(&cpus, &list),
	       text_of(first, "core_type"), (unsigned int)number_of(first, "midr"));
	json_object_foreach(json_object_get(first, "checks"), name, each)
		printf("  %-9s %s%s%s\n", name, text_of(each, "result"),
		       *text_of(each, "why") ? ": " : "", text_of(each, "why"));
	print_figures(first);
}

void selftest_print(const json_t *document)
{
	const json_t *rows = json_object_get(document, "cpus"), *each;
	struct cpuset done = { 0 };
	size_t i;

	print_machine(json_object_get(document, "machine"));
	json_array_foreach(rows, i, each) {
		if (!cpuset_has(&done, (int)number_of(each, "cpu")))
			print_alike(rows, each, &done);
	}
	json_array_foreach(json_object_get(document, "skipped"), i, each)
		printf("%s%.0f (%s)%s", i ? ", " : "Skipped CPU ", number_of(each, "cpu"),
		       text_of(each, "reason"),
		       i + 1 == json_array_size(json_object_get(document, "skipped")) ? "\n" : "");
	json_array_foreach(json_object_get(document, "warnings"), i, each)
		printf("Note: %s\n", text_of(each, "message"));
	printf("Checks: %zu ok, %zu failed, %zu skipped\n", selftest_count(document, "ok"),
	       selftest_count(document, "failed"), selftest_count(document, "skipped"));
}
