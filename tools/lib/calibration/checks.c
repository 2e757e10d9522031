// SPDX-License-Identifier: MIT
#include "checks.h"

#include "lib/base/error.h"
#include "lib/machine/cost.h"

#define COARSE_NS 250
#define FIRMWARE_FIX \
	"update the firmware so that it sets CNTFRQ rightly on every CPU; until then, use pmcyc_timer_hz() and not pmcyc_tick_hz()"

struct check {
	const char *code;
	bool (*passes)(const struct measurement *m, struct error *error);
	const char *fix;
	bool normal; /* failing this check is normal for healthy cores */
};

static bool check_estimated(const struct measurement *m, struct error *error)
{
	if (!is_estimated(m))
		return true;
	return set_error(error, "no cycle counter was used, so the rate is an estimate");
}

static bool check_cntfrq_differs(const struct measurement *m, struct error *error)
{
	if (m->stated_hz == m->first->stated_hz)
		return true;
	return set_error(error, "CNTFRQ says %llu Hz, but %llu Hz on CPU %d",
			 (unsigned long long)m->stated_hz, (unsigned long long)m->first->stated_hz,
			 m->first->cpu);
}

static bool check_cntfrq_wrong(const struct measurement *m, struct error *error)
{
	if (stated_hz_holds(m))
		return true;
	return set_error(
		error,
		"CNTFRQ says %llu Hz, but by the kernel's clock, which is used here, the timer runs at %.0f Hz",
		(unsigned long long)m->stated_hz, m->kernel_hz);
}

static bool check_unsettled(const struct measurement *m, struct error *error)
{
	if (m->warm_up.outcome != WARM_UP_UNSETTLED)
		return true;
	return set_error(
		error,
		"the rate did not settle in %.2f s of warm-up: it still moved between %.0f and %.0f MHz",
		(double)m->warm_up.progress.ns / 1e9, m->warm_up.lowest * timer_hz(m) / 1e6,
		m->warm_up.highest * timer_hz(m) / 1e6);
}

static bool check_throttled(const struct measurement *m, struct error *error)
{
	if (!m->warm_up.throttled)
		return true;
	return set_error(
		error,
		"the speed fell after %.2f s of load, from a peak of %.0f MHz to a sustained %.0f MHz",
		(double)m->warm_up.left_peak_ns / 1e9, m->warm_up.peak * timer_hz(m) / 1e6,
		cpu_hz(m) / 1e6);
}

/*
 * This check is skipped if the warm-up was too short to show whether the speed had settled, because
 * the governor may simply not have raised the speed yet.
 */
static bool check_below_top_speed(const struct measurement *m, struct error *error)
{
	if (m->warm_up.outcome == WARM_UP_TOO_SHORT ||
	    !is_clearly_below(&m->fit, m->top_hz / timer_hz(m)))
		return true;
	return set_error(
		error, "cpufreq states a top speed of %.0f MHz, but the busy core runs at %.0f MHz",
		m->top_hz / 1e6, cpu_hz(m) / 1e6);
}

static bool check_rate_moved(const struct measurement *m, struct error *error)
{
	if (!m->fit.moved)
		return true;
	return set_error(
		error,
		"the run was disturbed: the rate moved or the counter paused (parts ran at %.3f to %.3f MHz)",
		m->fit.lowest * timer_hz(m) / 1e6, m->fit.highest * timer_hz(m) / 1e6);
}

static bool check_noisy(const struct measurement *m, struct error *error)
{
	if (!m->fit.noisy || m->fit.moved)
		return true;
	return set_error(error, "the run was disturbed: its samples scatter by %.0f ppm",
			 m->fit.error_ppm);
}

static bool check_timer_coarse(const struct measurement *m, struct error *error)
{
	const double ns = (double)m->step * 1e9 / timer_hz(m);

	if (ns <= COARSE_NS)
		return true;
	return set_error(error, "the timer is coarse: it moves %llu at a time, which is %.0f ns",
			 (unsigned long long)m->step, ns);
}

static bool check_timer_trapped(const struct measurement *m, struct error *error)
{
	if (!cost_is_trap(m->timer_ns, m->syscall_ns))
		return true;
	return set_error(error,
			 "reads of the timer are trapped, as for an erratum: one takes %.0f ns",
			 m->timer_ns);
}

static bool check_timer_misreads(const struct measurement *m, struct error *error)
{
	if (!m->misreads)
		return true;
	return set_error(
		error,
		"the timer misreads: it went backwards %u times; those samples were left out",
		m->misreads);
}

static bool check_counter_trapped(const struct measurement *m, struct error *error)
{
	if (!cost_is_trap(m->counter_ns, m->syscall_ns))
		return true;
	return set_error(error,
			 "reads of the counter are trapped, as in a KVM guest: one takes %.0f ns",
			 m->counter_ns);
}

static bool check_stops_in_idle(const struct measurement *m, struct error *error)
{
	if (m->idle_share >= IDLE_SHARE_LIMIT)
		return true;
	return set_error(error,
			 "the counter stops in idle, which is normal: it saw %.0f%% of a sleep",
			 100 * m->idle_share);
}

static const struct check checks[] = {
	{ "estimated", check_estimated,
	  .fix = "run pmcyc status, which says how to get a real cycle counter" },
	{ "cntfrq-differs", check_cntfrq_differs, .fix = FIRMWARE_FIX },
	{ "cntfrq-wrong", check_cntfrq_wrong, .fix = FIRMWARE_FIX },
	{ "unsettled", check_unsettled,
	  .fix = "give a longer --warm-up; if the CPU is throttling, cool it or lower its top speed (sudo cpupower frequency-set -u)" },
	{ "throttled", check_throttled,
	  .fix = "check the cooling and the power supply, or set the top speed to the sustained one (sudo cpupower frequency-set -u)" },
	{ "below-top-speed", check_below_top_speed,
	  .fix = "convert cycles with the measured speed; to raise it, check the governor, the cooling, the power supply and the firmware's limits" },
	{ "rate-moved", check_rate_moved,
	  .fix = "fix the speed (sudo cpupower frequency-set -g performance), stop perf, and run again" },
	{ "noisy", check_noisy,
	  .fix = "run again on a quieter machine, or with a longer --duration" },
	{ "timer-coarse", check_timer_coarse,
	  .fix = "time short code in cycles; a time in ns is accurate only to one step of the timer" },
	{ "timer-trapped", check_timer_trapped,
	  .fix = "use pmcyc_begin_cycles() and pmcyc_end_cycles(), which seldom read the timer" },
	{ "timer-misreads", check_timer_misreads,
	  .fix = "use a kernel with the workaround for this timer's erratum, and PMCYC_SOURCE=clock until then" },
	{ "counter-trapped", check_counter_trapped, .fix = TRAPPED_COUNTER_FIX },
	{ "stops-in-idle", check_stops_in_idle, .normal = true,
	  .fix = "take time across a sleep from pmcyc_now_ns() or a span's ns, never from cycles" },
};

/* Adds one warning for all the CPUs that fail a check. It quotes the first such CPU's figures. */
static void run_check(const struct calibration *run, const struct check *check,
		      struct warnings *warnings)
{
	struct error first, later;
	struct cpuset cpus = { 0 };
	struct warning *warning;
	struct cpulist list;
	bool found = false;

	for (const struct measurement *m = run->cpus; m < run->cpus + run->count; m++) {
		if (check->passes(m, found ? &later : &first))
			continue;
		cpuset_add(&cpus, m->cpu);
		found = true;
	}
	if (!found)
		return;
	warning = warning_add(warnings, check->code, check->fix, "CPU %s: %s",
			      cpuset_format(&cpus, &list), first.text);
	if (!warning)
		return;
	warning->normal = check->normal;
	cpuset_for_each(cpu, &cpus) {
		int *place = TRY_APPEND(warning->cpus);

		if (place)
			*place = cpu;
	}
}

void check_calibration(const struct calibration *run, struct warnings *warnings)
{
	for (size_t i = 0; i < sizeof(checks) / sizeof(checks[0]); i++)
		run_check(run, &checks[i], warnings);
}
