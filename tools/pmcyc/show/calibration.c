// SPDX-License-Identifier: MIT
#include "calibration.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/utsname.h>

#include "caches.h"
#include "lib/calibration/checks.h"
#include "table.h"

#define WATCH_CELL_WIDTH 11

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

/* All CPUs share one timer. A slow core can only overstate its step, so the least is best. */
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

	return json_pack("{si ss ss sf sf sf sb sb sI sI sf sf sf sf so so sI so}", "cpu", m->cpu,
			 "core_type", m->type.name, "source", pmcyc_name_of(m->source), "ratio",
			 m->fit.ratio, "hz", cpu_hz(m), "error_ppm", error_ppm(m), "estimated",
			 is_estimated(m), "disturbed", is_disturbed(m), "samples",
			 (json_int_t)m->fit.used, "cntfrq", (json_int_t)m->stated_hz,
			 "timer_read_ns", m->timer_ns, "counter_read_ns", m->counter_ns, "start_hz",
			 start_hz(m), "peak_hz", fmax(m->warm_up.peak * timer_hz(m), cpu_hz(m)),
			 "throttled_after_ns",
			 m->warm_up.throttled ? json_integer((json_int_t)m->warm_up.left_peak_ns) :
						json_null(),
			 "top_hz", m->top_hz > 0 ? json_real(m->top_hz) : json_null(), "warm_up_ns",
			 (json_int_t)m->warm_up.progress.ns, "settled",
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

/* Returns how many decimals to print: those that the error leaves meaningful, and one more. */
static int decimals(double value, double ppm)
{
	return (int)fmin(fmax(1 - floor(log10(value * ppm / 1e6)), 0), 9);
}

static const char *remark(const struct measurement *m)
{
	if (m->warm_up.outcome == WARM_UP_UNSETTLED)
		return "unsettled";
	if (m->warm_up.throttled)
		return "throttled";
	if (is_disturbed(m))
		return "disturbed";
	return is_estimated(m) ? "estimate" : "";
}

static void print_core_type(const struct calibration *run, const struct cpus_of_name *type)
{
	struct table table = { .indent = 2 };

	printf("\nCore type: %s\n", type->name);
	table_column(&table, "CPU", COLUMN_NUMBER, RANK_ALWAYS);
	table_column(&table, "source", COLUMN_WORD, RANK_ALWAYS);
	table_column(&table, "cycles/tick", COLUMN_NUMBER, RANK_ALWAYS);
	table_column(&table, "MHz", COLUMN_NUMBER, RANK_ALWAYS);
	table_column(&table, "error, ppm", COLUMN_NUMBER, RANK_ALWAYS);
	table_column(&table, "start MHz", COLUMN_NUMBER, RANK_ALWAYS);
	table_column(&table, "", COLUMN_WORD, RANK_ALWAYS);
	measurement_for_each(m, run) {
		const double mhz = cpu_hz(m) / 1e6, error = error_ppm(m);

		if (!cpuset_has(&type->cpus, m->cpu))
			continue;
		table_cell(&table, "%d", m->cpu);
		table_cell(&table, "%s", pmcyc_name_of(m->source));
		table_cell(&table, "%.*f", decimals(m->fit.ratio, error), m->fit.ratio);
		table_cell(&table, "%.*f", decimals(mhz, error), mhz);
		table_cell(&table, "%.*f", error < 100 ? 2 : 0, error);
		table_cell(&table, "%.0f", start_hz(m) / 1e6);
		table_cell(&table, "%s", remark(m));
	}
	table_print(&table, stdout);
}

void calibration_print(const struct calibration_result *result)
{
	const double hz = round(timer_hz(&result->run->cpus[0])),
		     step = (double)least_step(result->run);

	printf("Timer: %.0f Hz, step %.0f (%.1f ns)\n", hz, step, step * 1e9 / hz);
	array_for_each(type, result->core_types.all)
		print_core_type(result->run, type);
	array_for_each(warning, result->warnings.all) {
		if (warning->normal) {
			putchar('\n');
			print_wrapped(stdout, 2, "%s", warning->message);
		}
	}
	print_skipped(stdout, "Skipped", result->choice);
}

/* If there are more CPUs than fit on a line, the rest go on below, under their numbers in the heading. */
static void begin_watch_cell(const struct calibration *run, const struct measurement *m)
{
	const size_t per_line = MAX(output_width(stdout) / WATCH_CELL_WIDTH, 2) - 1;

	if (m > run->cpus && (size_t)(m - run->cpus) % per_line == 0)
		printf("\n%9s", "");
}

void calibration_print_heading(const struct calibration_result *result)
{
	print_skipped(stdout, "Skipped", result->choice);
	printf("MHz by CPU; ? marks a disturbed run and ~ an estimate\n%9s", "seconds");
	measurement_for_each(m, result->run) {
		begin_watch_cell(result->run, m);
		printf(" %9d ", m->cpu);
	}
	putchar('\n');
}

void calibration_print_line(const struct calibration_result *result, double seconds)
{
	printf("%9.2f", seconds);
	measurement_for_each(m, result->run) {
		begin_watch_cell(result->run, m);
		printf(" %9.3f%c", cpu_hz(m) / 1e6,
		       is_disturbed(m) ? '?' :
		       is_estimated(m) ? '~' :
					 ' ');
	}
	putchar('\n');
}
