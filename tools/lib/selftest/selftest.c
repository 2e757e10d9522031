// SPDX-License-Identifier: MIT
#include "selftest.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "lib/base/file.h"
#include "lib/calibration/checks.h"

#define CALIBRATION_NS 20000000

static struct check_outcome outcome(enum check_result result, const char *why)
{
	return (struct check_outcome){ result, why };
}

static struct check_outcome stage_outcome(const struct probe *probe, enum stage stage)
{
	if (stage < probe->reached && stage == STAGE_PERF && probe->perf_refused)
		return outcome(CHECK_SKIPPED, "this user may not open a perf event; run as root");
	if (stage < probe->reached)
		return outcome(CHECK_OK, "");
	if (stage > probe->reached)
		return outcome(CHECK_SKIPPED, "an earlier check failed");
	if (probe->err == -EINVAL)
		return outcome(CHECK_FAILED, "cannot run on this CPU");
	if (probe->err)
		return outcome(CHECK_FAILED, source_fix(PMCYC_SOURCE_MODULE, probe->err));
	return outcome(CHECK_FAILED, probe->signal ? strsignal(probe->signal) :
						     "the count stood still or went back");
}

static struct check_outcome repeat_outcome(const struct probe *probe, const struct measurement *a,
					   const struct measurement *b)
{
	if (probe->reached < STAGES)
		return outcome(CHECK_SKIPPED, "an earlier check failed");
	if (!a || !b || a->fit.ratio == 0 || b->fit.ratio == 0)
		return outcome(CHECK_FAILED, "calibrating gave no result");
	if (is_disturbed(a) || is_disturbed(b))
		return outcome(CHECK_SKIPPED,
			       "a run was disturbed; hold the CPU at one speed, and run again");
	if (fabs(a->fit.ratio / b->fit.ratio - 1) * 1e6 > a->fit.error_ppm + b->fit.error_ppm + 1)
		return outcome(
			CHECK_FAILED,
			"two calibrations differ by more than their bounds; is the CPU's speed fixed?");
	return outcome(CHECK_OK, "");
}

/* "a" and "b" are the CPU's two calibrations, or null if it was not calibrated. */
static struct tested_cpu sum_up(int cpu, const struct probe *probe, const struct measurement *a,
				const struct measurement *b)
{
	struct tested_cpu tested = {
		.cpu = cpu,
		.midr = machine_midr("", cpu),
		.has_costs = probe->reached > STAGE_ADVANCES,
		.has_idle_share = probe->reached > STAGE_SLEEP,
		.has_rate = b && b->fit.ratio > 0,
		.idle_share = probe->idle_share,
	};

	for (enum stage stage = 0; stage < STAGES; stage++)
		tested.checks[stage] = stage_outcome(probe, stage);
	tested.checks[STAGES] = repeat_outcome(probe, a, b);
	memcpy(tested.costs, probe->costs, sizeof(tested.costs));
	tested.stops_in_idle = tested.has_idle_share && probe->idle_share < IDLE_SHARE_LIMIT;
	if (tested.has_rate) {
		tested.hz = cpu_hz(b);
		tested.error_ppm = b->fit.error_ppm;
		tested.timer_hz = timer_hz(b);
		tested.timer_step = b->step;
	}
	return tested;
}

static bool calibrate_twice(struct calibration runs[2], const struct cpuset *cpus)
{
	for (int run = 0; run < 2; run++) {
		runs[run] = (struct calibration){ .duration_ns = CALIBRATION_NS,
						  .warm_up_ns = WARM_UP_UNTIL_STEADY,
						  .earlier = runs[0].cpus,
						  .source = PMCYC_SOURCE_MODULE };
		if (measure_cpus(&runs[run], cpus))
			return false;
	}
	return true;
}

static bool test_cpus(struct selftest *test, const struct cpuset *cpus, struct probe *probes,
		      struct calibration runs[2])
{
	struct cpuset readable = { 0 };
	size_t i = 0, measured = 0;
	bool calibrated;

	probe_cpus(cpus, probes);
	/*
	 * The calibrations run in this process, which a failed read would kill. So calibrate only
	 * the CPUs that passed every stage of the probe.
	 */
	cpuset_for_each(cpu, cpus) {
		if (probes[i++].reached == STAGES)
			cpuset_add(&readable, cpu);
	}
	calibrated = cpuset_count(&readable) && calibrate_twice(runs, &readable);
	if (calibrated)
		check_calibration(&runs[1], &test->warnings);
	i = 0;
	cpuset_for_each(cpu, cpus) {
		const bool has = calibrated && cpuset_has(&readable, cpu);
		struct tested_cpu *tested = TRY_APPEND(test->cpus);

		if (!tested)
			return false;
		*tested = sum_up(cpu, &probes[i++], has ? &runs[0].cpus[measured] : NULL,
				 has ? &runs[1].cpus[measured] : NULL);
		measured += has;
	}
	return true;
}

static const char *why_unavailable(const struct cpu_timing *timing, enum pmcyc_source source)
{
	if (timing->err == -ENOTSUP)
		return "there is no work of known length for this architecture";
	if (timing->err)
		return timing->err == -EINVAL ? "cannot run on this CPU" : strerror(-timing->err);
	return timing->sources[source].err ? source_fix(source, timing->sources[source].err) : NULL;
}

static bool time_core_type(struct selftest *test, int cpu, uint32_t midr)
{
	const struct cpu_timing timing = time_known_work(cpu);
	/* A source that this user cannot open is skipped, but a child that cannot run fails. */
	const enum check_result untried =
		timing.err && timing.err != -ENOTSUP ? CHECK_FAILED : CHECK_SKIPPED;

	for (enum pmcyc_source source = 0; source < PMCYC_SOURCES; source++) {
		struct timed_source *timed = TRY_APPEND(test->timed);

		if (!timed)
			return false;
		*timed = (struct timed_source){ .cpu = cpu,
						.midr = midr,
						.source = source,
						.unavailable = why_unavailable(&timing, source),
						.timing = timing.sources[source] };
		for (enum timing_check check = 0; check < TIMING_CHECKS; check++)
			timed->checks[check] =
				timed->unavailable ?
					outcome(untried, timed->unavailable) :
					judge_timing(&timed->timing, check, timing.signal);
	}
	return true;
}

/*
 * The core types are timed one after another, so that they do not compete for power or for a shared
 * clock.
 */
static bool time_each_core_type(struct selftest *test, const struct cpuset *cpus)
{
	cpuset_for_each(cpu, cpus) {
		const uint32_t midr = machine_midr("", cpu);
		bool done = false;

		array_for_each(timed, test->timed)
			done |= timed->midr == midr;
		if (!done && !time_core_type(test, cpu, midr))
			return false;
	}
	return true;
}

bool selftest_run(struct selftest *test, const struct cpuset *cpus, bool timing_only)
{
	struct probe *probes = calloc(cpuset_count(cpus), sizeof(*probes));
	struct calibration runs[2] = { 0 };
	bool good;

	*test = (struct selftest){
		.perf_event_paranoid = read_number(-9, "/proc/sys/kernel/perf_event_paranoid"),
		.perf_user_access = read_number(0, "/proc/sys/kernel/perf_user_access"),
	};
	good = probes && (timing_only || test_cpus(test, cpus, probes, runs)) &&
	       time_each_core_type(test, cpus);
	free(runs[0].cpus);
	free(runs[1].cpus);
	free(probes);
	return good && diagnose(&test->diagnosis) && machine_governors(&test->governors, cpus);
}

void selftest_free(struct selftest *test)
{
	diagnosis_free(&test->diagnosis);
	free(test->governors.all.items);
	free(test->cpus.items);
	free(test->timed.items);
	warnings_free(&test->warnings);
}

size_t selftest_count(const struct selftest *test, enum check_result result)
{
	size_t count = 0;

	array_for_each(tested, test->cpus) {
		for (int i = 0; i < CHECKS; i++)
			count += tested->checks[i].result == result;
	}
	array_for_each(timed, test->timed) {
		for (int i = 0; i < TIMING_CHECKS; i++)
			count += timed->checks[i].result == result;
	}
	return count;
}
