// SPDX-License-Identifier: MIT
#include "checks.h"

#include "../cost.h"
#include "../warning.h"

#define COARSE_NS 250
#define COARSE_TICKS 8
#define FIRMWARE_FIX \
	"update the firmware so that it sets CNTFRQ rightly on every CPU; until then, use pmcyc_timer_hz() and not pmcyc_tick_hz()"

struct check {
	const char *code;
	json_t *(*find)(const struct measurement *m); /* a message, or null if all is well */
	const char *fix;
	bool normal; /* a fact about healthy cores, and no fault */
};

static json_t *estimated(const struct measurement *m)
{
	if (m->source <= PMCYC_SOURCE_PERF_SYSCALL)
		return NULL;
	return json_string("no cycle counter was used, so the rate is an estimate");
}

static json_t *cntfrq_differs(const struct measurement *m)
{
	if (m->stated_hz == m->first->stated_hz)
		return NULL;
	return json_sprintf("CNTFRQ says %llu Hz, but %llu Hz on CPU %d",
			    (unsigned long long)m->stated_hz,
			    (unsigned long long)m->first->stated_hz, m->first->cpu);
}

static json_t *cntfrq_wrong(const struct measurement *m)
{
	if (stated_hz_holds(m))
		return NULL;
	return json_sprintf(
		"CNTFRQ says %llu Hz, but by the kernel's clock, which is used here, the timer runs at %.0f Hz",
		(unsigned long long)m->stated_hz, m->kernel_hz);
}

static json_t *unsettled(const struct measurement *m)
{
	if (m->warm_up.outcome != WARM_UP_UNSETTLED)
		return NULL;
	return json_sprintf(
		"the rate did not settle in %.2f s of warm-up: it still moved between %.0f and %.0f MHz",
		(double)m->warm_up.ns / 1e9, m->warm_up.lowest * timer_hz(m) / 1e6,
		m->warm_up.highest * timer_hz(m) / 1e6);
}

static json_t *rate_moved(const struct measurement *m)
{
	if (!m->fit.moved)
		return NULL;
	return json_sprintf(
		"the run was disturbed: the rate moved or the counter paused (parts ran at %.3f to %.3f MHz)",
		m->fit.lowest * timer_hz(m) / 1e6, m->fit.highest * timer_hz(m) / 1e6);
}

static json_t *noisy(const struct measurement *m)
{
	if (!m->fit.noisy || m->fit.moved)
		return NULL;
	return json_sprintf("the run was disturbed: its samples scatter by %.0f ppm",
			    m->fit.error_ppm);
}

static json_t *timer_coarse(const struct measurement *m)
{
	const double ns = (double)m->step * 1e9 / timer_hz(m);

	if (ns <= COARSE_NS && (m->step < COARSE_TICKS || m->source == PMCYC_SOURCE_CLOCK))
		return NULL;
	return json_sprintf("the timer is coarse: it moves %llu at a time, which is %.0f ns",
			    (unsigned long long)m->step, ns);
}

static json_t *timer_trapped(const struct measurement *m)
{
	if (!cost_is_trap(m->timer_ns, m->syscall_ns))
		return NULL;
	return json_sprintf("reads of the timer are trapped, as for an erratum: one takes %.0f ns",
			    m->timer_ns);
}

static json_t *timer_misreads(const struct measurement *m)
{
	if (!m->misreads)
		return NULL;
	return json_sprintf(
		"the timer misreads: it went backwards %u times; those samples were left out",
		m->misreads);
}

static json_t *counter_trapped(const struct measurement *m)
{
	if (!cost_is_trap(m->counter_ns, m->syscall_ns))
		return NULL;
	return json_sprintf(
		"reads of the counter are trapped, as in a KVM guest: one takes %.0f ns",
		m->counter_ns);
}

static json_t *stops_in_idle(const struct measurement *m)
{
	if (m->idle_share >= IDLE_SHARE_LIMIT)
		return NULL;
	return json_sprintf("the counter stops in idle, which is normal: it saw %.0f%% of a sleep",
			    100 * m->idle_share);
}

static const struct check checks[] = {
	{ "estimated", estimated, .fix = "pmcyc status says what would give real cycles" },
	{ "cntfrq-differs", cntfrq_differs, .fix = FIRMWARE_FIX },
	{ "cntfrq-wrong", cntfrq_wrong, .fix = FIRMWARE_FIX },
	{ "unsettled", unsettled,
	  .fix = "give a longer --warm-up; if the CPU is throttling, cool it or lower its top speed (sudo cpupower frequency-set -u)" },
	{ "rate-moved", rate_moved,
	  .fix = "fix the speed (sudo cpupower frequency-set -g performance), stop perf, and run again" },
	{ "noisy", noisy, .fix = "run again on a quieter machine, or with a longer --duration" },
	{ "timer-coarse", timer_coarse,
	  .fix = "time short code in cycles, and trust the timer to a step only" },
	{ "timer-trapped", timer_trapped,
	  .fix = "use pmcyc_begin_cycles() and pmcyc_end_cycles(), which seldom read the timer" },
	{ "timer-misreads", timer_misreads,
	  .fix = "use a kernel with the workaround for this timer's erratum, and PMCYC_SOURCE=clock until then" },
	{ "counter-trapped", counter_trapped, .fix = TRAPPED_COUNTER_FIX },
	{ "stops-in-idle", stops_in_idle, .normal = true,
	  .fix = "take time across a sleep from pmcyc_now_ns() or a span's ns, never from cycles" },
};

/* One warning for all the CPUs that fail a check, with the first one's figures. */
static void run_check(const struct calibration *run, const struct check *check, json_t *warnings)
{
	json_t *found = NULL, *cpus = json_array();
	struct cpuset set = { 0 };
	struct cpulist list;

	for (size_t i = 0; i < run->count; i++) {
		json_t *here = check->find(&run->cpus[i]);

		if (!here)
			continue;
		cpuset_add(&set, run->cpus[i].cpu);
		json_array_append_new(cpus, json_integer(run->cpus[i].cpu));
		if (found)
			json_decref(here);
		else
			found = here;
	}
	if (found)
		json_object_update_new(warning_add(warnings, check->code, check->fix, "CPU %s: %s",
						   cpuset_format(&set, &list),
						   json_string_value(found)),
				       json_pack("{sO sb}", "cpus", cpus, "normal", check->normal));
	json_decref(found);
	json_decref(cpus);
}

json_t *calibration_warnings(const struct calibration *run)
{
	json_t *warnings = json_array();

	for (size_t i = 0; i < sizeof(checks) / sizeof(checks[0]); i++)
		run_check(run, &checks[i], warnings);
	return warnings;
}
