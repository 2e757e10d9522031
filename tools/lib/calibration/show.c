// SPDX-License-Identifier: MIT
#include "show.h"

#include <math.h>
#include <sys/utsname.h>

#include "../caches.h"
#include "../warning.h"
#include "checks.h"

static json_t *warm_up_json(const struct measurement *m)
{
	const struct warm_up *w = &m->warm_up;

	return json_pack("{sf sI so}", "start_hz", w->points[0].ratio * timer_hz(m), "warm_up_ns",
			 (json_int_t)w->ns, "settled",
			 w->outcome == WARM_UP_TOO_SHORT ?
				 json_null() :
				 json_boolean(w->outcome == WARM_UP_SETTLED));
}

static json_t *cpu_json(const struct measurement *m)
{
	/* Where the kernel's clock gave the timer's rate, its error is in the CPU's too. */
	const double timer_ppm = stated_hz_holds(m) ? 0 : m->kernel_hz_error / m->kernel_hz * 1e6;
	json_t *row =
		json_pack("{si ss ss sf sf sf sb sb sI sI sf sf}", "cpu", m->cpu, "core_type",
			  m->type.name, "source", pmcyc_name_of(m->source), "ratio", m->fit.ratio,
			  "hz", cpu_hz(m), "error_ppm", m->fit.error_ppm + timer_ppm, "estimated",
			  m->source > PMCYC_SOURCE_PERF_SYSCALL, "disturbed", is_disturbed(m),
			  "samples", (json_int_t)m->fit.used, "cntfrq", (json_int_t)m->stated_hz,
			  "timer_read_ns", m->timer_ns, "counter_read_ns", m->counter_ns);

	json_object_update_new(row, warm_up_json(m));
	return row;
}

json_t *calibration_json(const struct calibration *run, json_t *skipped)
{
	json_t *cpus = json_array(), *types = json_array();
	uint64_t step = UINT64_MAX;

	for (size_t i = 0; i < run->count; i++) {
		json_array_append_new(cpus, cpu_json(&run->cpus[i]));
		machine_group_add(types, run->cpus[i].type.name, run->cpus[i].cpu);
		/* There is one timer, and a slow core can only overstate its step. */
		step = run->cpus[i].step < step ? run->cpus[i].step : step;
	}
	return json_pack("{si sI s{sI sI} so so so so}", "format", 1, "duration_ns",
			 (json_int_t)run->duration_ns, "timer", "hz",
			 (json_int_t)llround(timer_hz(&run->cpus[0])), "step", (json_int_t)step,
			 "cpus", cpus, "core_types", types, "skipped", skipped, "warnings",
			 calibration_warnings(run));
}

json_t *calibration_machine(void)
{
	struct problem problem;
	struct cpuset online;
	struct utsname system;
	json_t *caches = caches_read("", &online, &problem);

	machine_cpus(&online, "online");
	uname(&system);
	return json_pack("{ss ss so so so}", "kernel", system.release, "architecture",
			 system.machine, "core_types", machine_core_types("", &online), "caches",
			 caches ?: json_array(), "governors", machine_governors(&online));
}

/* Decimals of a value that its error leaves meaning in, and one more. */
static int decimals(double value, double error_ppm)
{
	return (int)fmin(fmax(1 - floor(log10(value * error_ppm / 1e6)), 0), 9);
}

static const char *remark(const json_t *row)
{
	if (json_is_false(json_object_get(row, "settled")))
		return "  unsettled";
	if (json_is_true(json_object_get(row, "disturbed")))
		return "  disturbed";
	return json_is_true(json_object_get(row, "estimated")) ? "  estimate" : "";
}

static void print_row(const json_t *row)
{
	const double ratio = number_of(row, "ratio"), mhz = number_of(row, "hz") / 1e6;
	const double error = number_of(row, "error_ppm");

	printf("%5.0f  %-12s %14.*f %14.*f %11.*f %13.0f%s\n", number_of(row, "cpu"),
	       text_of(row, "source"), decimals(ratio, error), ratio, decimals(mhz, error), mhz,
	       error < 100 ? 2 : 0, error, number_of(row, "start_hz") / 1e6, remark(row));
}

static void print_skipped(const json_t *skipped)
{
	const json_t *row;
	size_t i;

	/* Neighbours skipped for one reason share a line. */
	for (size_t first = 0; first < json_array_size(skipped); first = i) {
		const char *reason = text_of(json_array_get(skipped, first), "reason");
		struct cpuset set = { 0 };
		struct cpulist list;

		for (i = first; (row = json_array_get(skipped, i)); i++) {
			if (strcmp(text_of(row, "reason"), reason) != 0)
				break;
			cpuset_add(&set, (int)number_of(row, "cpu"));
		}
		printf("Skipped CPU %s: %s; --cpus includes it\n", cpuset_format(&set, &list),
		       reason);
	}
}

void calibration_print(const json_t *document)
{
	const json_t *timer = json_object_get(document, "timer"), *type, *row;
	size_t t, i;

	printf("Timer: %.0f Hz, step %.0f (%.1f ns)\n", number_of(timer, "hz"),
	       number_of(timer, "step"), number_of(timer, "step") * 1e9 / number_of(timer, "hz"));
	json_array_foreach(json_object_get(document, "core_types"), t, type) {
		printf("\nCore type: %s\n%5s  %-12s %14s %14s %11s %13s\n", text_of(type, "name"),
		       "CPU", "source", "cycles/tick", "MHz", "error, ppm", "MHz at start");
		json_array_foreach(json_object_get(document, "cpus"), i, row) {
			if (!strcmp(text_of(row, "core_type"), text_of(type, "name")))
				print_row(row);
		}
	}
	json_array_foreach(json_object_get(document, "warnings"), i, row) {
		if (warning_is_normal(row))
			printf("\n%s\n", text_of(row, "message"));
	}
	print_skipped(json_object_get(document, "skipped"));
}

void calibration_print_heading(const json_t *document)
{
	const json_t *row;
	size_t i;

	print_skipped(json_object_get(document, "skipped"));
	printf("MHz by CPU; ? marks a disturbed run and ~ an estimate\n%9s", "seconds");
	json_array_foreach(json_object_get(document, "cpus"), i, row)
		printf(" %9.0f ", number_of(row, "cpu"));
	putchar('\n');
}

void calibration_print_line(const json_t *document, double seconds)
{
	const json_t *row;
	size_t i;

	printf("%9.2f", seconds);
	json_array_foreach(json_object_get(document, "cpus"), i, row) {
		const bool disturbed = json_is_true(json_object_get(row, "disturbed"));
		const bool estimated = json_is_true(json_object_get(row, "estimated"));

		printf(" %9.3f%c", number_of(row, "hz") / 1e6,
		       disturbed ? '?' :
		       estimated ? '~' :
				   ' ');
	}
	putchar('\n');
}
