// SPDX-License-Identifier: MIT
#include "calibration.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#include "caches.h"
#include "lib/calibration/checks.h"

#define measurement_for_each(m, run) \
	for (const struct measurement *m = (run)->cpus; (m) < (run)->cpus + (run)->count; (m)++)

bool calibration_sum_up(struct calibration_result *result, const struct calibration *run,
			const struct cpu_choice *choice)
{
	*result = (struct calibration_result){ .run = run, .choice = choice };
	check_calibration(run, &result->warnings);
	measurement_for_each(m, run) {
		if (!named_cpus_add(&result->core_types, m->type.name, m->cpu))
			return false;
	}
	return true;
}

void calibration_result_free(struct calibration_result *result)
{
	free(result->core_types.all.items);
	warnings_free(&result->warnings);
}

static double start_hz(const struct measurement *m)
{
	return m->warm_up.points[0].ratio * timer_hz(m);
}

/* There is one timer, and a slow core can only overstate its step. */
static uint64_t least_step(const struct calibration *run)
{
	uint64_t step = UINT64_MAX;

	measurement_for_each(m, run)
		step = m->step < step ? m->step : step;
	return step;
}

static json_t *cpu_json(const struct measurement *m)
{
	const enum warm_up_outcome outcome = m->warm_up.outcome;

	return json_pack("{si ss ss sf sf sf sb sb sI sI sf sf sf sI so}", "cpu", m->cpu,
			 "core_type", m->type.name, "source", pmcyc_name_of(m->source), "ratio",
			 m->fit.ratio, "hz", cpu_hz(m), "error_ppm", error_ppm(m), "estimated",
			 is_estimated(m), "disturbed", is_disturbed(m), "samples",
			 (json_int_t)m->fit.used, "cntfrq", (json_int_t)m->stated_hz,
			 "timer_read_ns", m->timer_ns, "counter_read_ns", m->counter_ns, "start_hz",
			 start_hz(m), "warm_up_ns", (json_int_t)m->warm_up.progress.ns, "settled",
			 outcome == WARM_UP_TOO_SHORT ? json_null() :
							json_boolean(outcome == WARM_UP_SETTLED));
}

json_t *calibration_json(const struct calibration_result *result)
{
	const struct calibration *run = result->run;
	json_t *cpus = json_array();

	measurement_for_each(m, run)
		json_array_append_new(cpus, cpu_json(m));
	return json_pack(
		"{si sI s{sI sI} so so so so}", "format", 1, "duration_ns",
		(json_int_t)run->duration_ns, "timer", "hz",
		(json_int_t)llround(timer_hz(&run->cpus[0])), "step", (json_int_t)least_step(run),
		"cpus", cpus, "core_types", named_cpus_json(&result->core_types), "skipped",
		skipped_json(result->choice), "warnings", warnings_json(&result->warnings));
}

json_t *calibration_machine_json(void)
{
	struct named_cpus types = { 0 }, governors = { 0 };
	struct error error;
	struct utsname system;
	struct caches caches;
	struct cpuset online;
	json_t *machine;

	if (!caches_read(&caches, "", &error))
		caches_free(&caches);
	machine_cpus(&online, "online");
	machine_core_types(&types, "", &online);
	machine_governors(&governors, &online);
	uname(&system);
	machine = json_pack("{ss ss so so so}", "kernel", system.release, "architecture",
			    system.machine, "core_types", named_cpus_json(&types), "caches",
			    caches_json(&caches), "governors", named_cpus_json(&governors));
	free(types.all.items);
	free(governors.all.items);
	caches_free(&caches);
	return machine;
}

/* Decimals of a value that its error leaves meaning in, and one more. */
static int decimals(double value, double ppm)
{
	return (int)fmin(fmax(1 - floor(log10(value * ppm / 1e6)), 0), 9);
}

static const char *remark(const struct measurement *m)
{
	if (m->warm_up.outcome == WARM_UP_UNSETTLED)
		return "  unsettled";
	if (is_disturbed(m))
		return "  disturbed";
	return is_estimated(m) ? "  estimate" : "";
}

static void print_row(const struct measurement *m)
{
	const double mhz = cpu_hz(m) / 1e6, error = error_ppm(m);

	printf("%5d  %-12s %14.*f %14.*f %11.*f %13.0f%s\n", m->cpu, pmcyc_name_of(m->source),
	       decimals(m->fit.ratio, error), m->fit.ratio, decimals(mhz, error), mhz,
	       error < 100 ? 2 : 0, error, start_hz(m) / 1e6, remark(m));
}

void calibration_print(const struct calibration_result *result)
{
	const double hz = round(timer_hz(&result->run->cpus[0])),
		     step = (double)least_step(result->run);

	printf("Timer: %.0f Hz, step %.0f (%.1f ns)\n", hz, step, step * 1e9 / hz);
	array_for_each(type, result->core_types.all) {
		printf("\nCore type: %s\n%5s  %-12s %14s %14s %11s %13s\n", type->name, "CPU",
		       "source", "cycles/tick", "MHz", "error, ppm", "MHz at start");
		measurement_for_each(m, result->run) {
			if (cpuset_has(&type->cpus, m->cpu))
				print_row(m);
		}
	}
	array_for_each(warning, result->warnings.all) {
		if (warning->normal)
			printf("\n%s\n", warning->message);
	}
	print_skipped(stdout, "Skipped", result->choice);
}

void calibration_print_heading(const struct calibration_result *result)
{
	print_skipped(stdout, "Skipped", result->choice);
	printf("MHz by CPU; ? marks a disturbed run and ~ an estimate\n%9s", "seconds");
	measurement_for_each(m, result->run)
		printf(" %9d ", m->cpu);
	putchar('\n');
}

void calibration_print_line(const struct calibration_result *result, double seconds)
{
	printf("%9.2f", seconds);
	measurement_for_each(m, result->run)
		printf(" %9.3f%c", cpu_hz(m) / 1e6,
		       is_disturbed(m) ? '?' :
		       is_estimated(m) ? '~' :
					 ' ');
	putchar('\n');
}
