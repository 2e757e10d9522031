// SPDX-License-Identifier: MIT
#include "busy.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/machine/machine.h"

/*
 * The kernel reports idle time in hundredths of a second. A busy time of at least this length is
 * therefore accurate to 2.5%.
 */
#define LEAST_BUSY_SECONDS 0.4

/* No core runs this slowly, so a lower rate shows that the counter stops in idle. */
#define SLOWEST_HZ 50e6

/*
 * A computed speed may exceed the core's highest by this factor before it is rejected. The busy
 * time can be 2.5% off, and a core's clock may run a little above its rating.
 */
#define ABOVE_HIGHEST 1.05

/*
 * Adds each CPU's idle time to its group's entry in "seconds". A CPU's line in /proc/stat begins
 * with user, nice, system, idle and iowait. The last two both count as idle.
 */
static bool add_idle_times(const struct cpu_groups *groups, double *seconds)
{
	FILE *file = open_regular("/proc/stat");
	char line[512];

	if (!file)
		return false;
	while (fgets(line, sizeof(line), file) && !strncmp(line, "cpu", 3)) {
		char *at = line + 3;
		const long cpu = *at == ' ' ? -1 : strtol(at, &at, 10);
		double idle = 0;

		for (int field = 0; field < 5; field++) {
			const double ticks = (double)strtoull(at, &at, 10);

			idle += field >= 3 ? ticks / (double)sysconf(_SC_CLK_TCK) : 0;
		}
		for (size_t g = 0; g < groups->count && cpu >= 0 && cpu < CPUSET_MAX; g++)
			seconds[g] += cpuset_has(&groups->groups[g].cpus, (int)cpu) ? idle : 0;
	}
	fclose(file);
	return true;
}

/*
 * Records that the counters of these CPUs have stopped in idle. All cores of the same type behave
 * alike, so they are recorded too.
 */
static void note_stopped_counters(struct monitor *m, const struct cpuset *cpus)
{
	cpuset_for_each(cpu, cpus) {
		uint32_t midr;

		if (cpuset_has(&m->seen_idle, cpu))
			continue;
		midr = machine_midr("", cpu);
		cpuset_for_each(other, &m->groups.all) {
			if (machine_midr("", other) != midr)
				continue;
			cpuset_add(&m->seen_idle, other);
			if (!machine_has_sibling(other))
				cpuset_add(&m->stops_in_idle, other);
		}
	}
}

/*
 * Returns the speed of a group that was busy for "share" of the time, or NAN if it cannot be known.
 */
static double busy_hz(const struct monitor *m, const struct cpuset *cpus, double hz, double share)
{
	double highest = 0;

	cpuset_for_each(cpu, cpus) {
		if (share < 0.98 && !cpuset_has(&m->stops_in_idle, cpu))
			return NAN;
		highest = fmax(highest, machine_highest_hz(cpu));
	}
	return highest > 0 && hz / share > ABOVE_HIGHEST * highest ? NAN : hz / share;
}

void busy_read(struct monitor *m)
{
	const double seconds = (double)m->interval_ns / 1e9;
	double *const before = m->idle_seconds;
	/* A short interval cannot give a speed, so do not spend time on reading /proc/stat. */
	double *now = seconds >= LEAST_BUSY_SECONDS || !m->readings ?
			      calloc(m->groups.count, sizeof(*now)) :
			      NULL;

	if (now && !add_idle_times(&m->groups, now)) {
		free(now);
		now = NULL;
	}
	for (size_t g = 0; g < m->groups.count && m->readings; g++) {
		if (m->states[g].hz < SLOWEST_HZ)
			note_stopped_counters(m, &m->groups.groups[g].cpus);
	}
	for (size_t g = 0; g < m->groups.count; g++) {
		struct group_state *state = &m->states[g];
		const bool whole =
			now && before && state->online == cpuset_count(&m->groups.groups[g].cpus);
		const double share =
			whole ? 1 - (now[g] - before[g]) / (double)state->online / seconds : 0;
		const bool known = share * seconds >= LEAST_BUSY_SECONDS && share <= 1;

		state->busy_hz =
			known ? busy_hz(m, &m->groups.groups[g].cpus, state->hz, share) : NAN;
	}
	free(before);
	m->idle_seconds = now;
}
