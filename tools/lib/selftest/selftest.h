/* SPDX-License-Identifier: MIT */
/* Checks of a live machine that change no setting. */
#ifndef SELFTEST_SELFTEST_H
#define SELFTEST_SELFTEST_H

#include "lib/machine/machine.h"
#include "lib/status/diagnose.h"
#include "probe.h"
#include "verdicts.h"

/* One for each stage of a probe, and one for the calibrations. */
#define CHECKS (STAGES + 1)

struct tested_cpu {
	int cpu;
	uint32_t midr;
	struct check_outcome checks[CHECKS];
	bool has_costs, has_idle_share, has_rate; /* which of the figures below are valid */
	double costs[COSTS];
	double idle_share;
	bool stops_in_idle;
	double hz, error_ppm, timer_hz;
	uint64_t timer_step;
};

/* One source, on the first CPU of one core type. */
struct timed_source {
	int cpu;
	uint32_t midr;
	enum pmcyc_source source;
	const char *unavailable; /* why the source could not be tried, or null */
	struct check_outcome checks[TIMING_CHECKS];
	struct source_timing timing;
};

struct selftest {
	struct diagnosis diagnosis;
	struct named_cpus governors;
	long long perf_event_paranoid, perf_user_access;
	ARRAY(struct tested_cpu) cpus;
	ARRAY(struct timed_source) timed;
	struct warnings warnings; /* from the second calibration */
};

/*
 * "timing_only" leaves out the checks of the module. Returns false if out of memory. Call
 * selftest_free() in either case.
 */
bool selftest_run(struct selftest *test, const struct cpuset *cpus, bool timing_only);
void selftest_free(struct selftest *test);

size_t selftest_count(const struct selftest *test, enum check_result result);

#endif
