// SPDX-License-Identifier: MIT
#include "selftest.h"

#include <math.h>
#include <sys/utsname.h>

#include "../advice.h"
#include "../calibration/checks.h"
#include "../diagnose.h"
#include "../file.h"
#include "../warning.h"
#include "probe.h"

#define CALIBRATION_NS 20000000

static const char *const check_names[] = { "readable", "advances", "sleep", "perf", "repeats" };
static const char *const cost_names[COSTS] = { "read", "read_ordered", "ticks",	       "now_ns",
					       "span", "cycles_span",  "clock_gettime" };

static json_t *outcome(const char *result, const char *why)
{
	return json_pack("{ss ss}", "result", result, "why", why);
}

static json_t *stage_outcome(const struct probe *probe, enum stage stage)
{
	if (stage < probe->reached && stage == STAGE_PERF && probe->perf_refused)
		return outcome("skipped", "this user may not open a perf event; run as root");
	if (stage < probe->reached)
		return outcome("ok", "");
	if (stage > probe->reached)
		return outcome("skipped", "an earlier check failed");
	if (probe->err == -EINVAL)
		return outcome("failed", "cannot run on this CPU");
	if (probe->err)
		return outcome("failed", source_fix(PMCYC_SOURCE_MODULE, probe->err));
	return outcome("failed", probe->signal ? strsignal(probe->signal) :
						 "the count stood still or went back");
}

static json_t *repeat_outcome(const struct probe *probe, const struct measurement *a,
			      const struct measurement *b)
{
	if (probe->reached < STAGES)
		return outcome("skipped", "an earlier check failed");
	if (!a || !b || a->fit.ratio == 0 || b->fit.ratio == 0)
		return outcome("failed", "calibrating gave no result");
	if (is_disturbed(a) || is_disturbed(b))
		return outcome("skipped",
			       "a run was disturbed; fix the CPU's speed, and run again");
	if (fabs(a->fit.ratio / b->fit.ratio - 1) * 1e6 > a->fit.error_ppm + b->fit.error_ppm + 1)
		return outcome(
			"failed",
			"two calibrations differ by more than their bounds; is the CPU's speed fixed?");
	return outcome("ok", "");
}

static json_t *describe_cpu(int cpu, const struct probe *probe, const struct measurement *a,
			    const struct measurement *b)
{
	const uint32_t midr = machine_midr("", cpu);
	json_t *checks = json_object(), *costs = json_object();
	json_t *row =
		json_pack("{si ss sI so so}", "cpu", cpu, "core_type", core_type_of(midr).name,
			  "midr", (json_int_t)midr, "checks", checks, "cost_cycles", costs);

	for (enum stage stage = 0; stage < STAGES; stage++)
		json_object_set_new(checks, check_names[stage], stage_outcome(probe, stage));
	json_object_set_new(checks, check_names[STAGES], repeat_outcome(probe, a, b));
	for (int i = 0; i < COSTS && probe->reached > STAGE_ADVANCES; i++)
		json_object_set_new(costs, cost_names[i], json_real(probe->costs[i]));
	if (probe->reached > STAGE_SLEEP)
		json_object_update_new(row, json_pack("{sf sb}", "idle_share", probe->idle_share,
						      "stops_in_idle",
						      probe->idle_share < IDLE_SHARE_LIMIT));
	if (b && b->fit.ratio > 0)
		json_object_update_new(row, json_pack("{sf sf sf sI}", "hz", cpu_hz(b), "error_ppm",
						      b->fit.error_ppm, "timer_hz", timer_hz(b),
						      "timer_step", (json_int_t)b->step));
	return row;
}

/* Nothing here names the host, a user or a process. */
static json_t *describe_machine(const struct cpuset *cpus)
{
	json_t *diagnosis = diagnose(), *states = json_object(), *row, *machine;
	struct utsname system;
	size_t i;

	json_array_foreach(json_object_get(diagnosis, "cpus"), i, row)
		json_object_set_new(
			states, text_of(row, "state"),
			json_integer((json_int_t)number_of(states, text_of(row, "state")) + 1));
	uname(&system);
	machine = json_pack("{ss ss ss sO so so sI sI}", "pmcyc", PMCYC_VERSION, "kernel",
			    system.release, "architecture", system.machine, "module",
			    json_object_get(diagnosis, "module"), "states", states, "governors",
			    machine_governors(cpus), "perf_event_paranoid",
			    (json_int_t)read_number(-9, "/proc/sys/kernel/perf_event_paranoid"),
			    "perf_user_access",
			    (json_int_t)read_number(0, "/proc/sys/kernel/perf_user_access"));
	json_decref(diagnosis);
	return machine;
}

json_t *selftest_run(const struct cpuset *cpus)
{
	struct probe *probes = calloc(cpuset_count(cpus), sizeof(*probes));
	struct calibration runs[2] = { 0 };
	struct cpuset readable = { 0 };
	json_t *rows = json_array(), *document;
	size_t i = 0, measured = 0;
	bool calibrated;

	if (!probes)
		return NULL;
	probe_cpus(cpus, probes);
	/* The calibrations run in this process, so only where no read has failed. */
	cpuset_for_each(cpu, cpus) {
		if (probes[i++].reached == STAGES)
			cpuset_add(&readable, cpu);
	}
	calibrated = cpuset_count(&readable);
	for (int run = 0; run < 2 && calibrated; run++) {
		runs[run] = (struct calibration){ .duration_ns = CALIBRATION_NS,
						  .warm_up_ns = WARM_UP_UNTIL_STEADY,
						  .earlier = runs[0].cpus,
						  .source = PMCYC_SOURCE_MODULE };
		calibrated = !measure_cpus(&runs[run], &readable);
	}
	i = 0;
	cpuset_for_each(cpu, cpus) {
		const bool has = calibrated && cpuset_has(&readable, cpu);

		json_array_append_new(rows, describe_cpu(cpu, &probes[i++],
							 has ? &runs[0].cpus[measured] : NULL,
							 has ? &runs[1].cpus[measured] : NULL));
		measured += has;
	}
	document = json_pack("{si so so so}", "format", 1, "machine", describe_machine(cpus),
			     "cpus", rows, "warnings",
			     calibrated ? calibration_warnings(&runs[1]) : json_array());
	for (int run = 0; run < 2; run++)
		free(runs[run].cpus);
	free(probes);
	return document;
}

size_t selftest_count(const json_t *document, const char *result)
{
	json_t *row, *check;
	const char *name;
	size_t i, count = 0;

	json_array_foreach(json_object_get(document, "cpus"), i, row) {
		json_object_foreach(json_object_get(row, "checks"), name, check)
			count += !strcmp(text_of(check, "result"), result);
	}
	return count;
}
