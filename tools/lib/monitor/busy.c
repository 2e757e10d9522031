// SPDX-License-Identifier: MIT
#include "busy.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lib/base/file.h"

/* The kernel gives idle time in hundredths of a second, so this much is within 2.5%. */
#define LEAST_BUSY_SECONDS 0.4

/* No core runs this slowly, so a lower rate shows that the counter stops in idle. */
#define SLOWEST_HZ 50e6

/* Adds each CPU's idle time to its group's. Its line has: user, nice, system, idle, waiting for I/O. */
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

void busy_read(struct monitor *m)
{
	const double seconds = (double)m->interval_ns / 1e9;
	double *const before = m->idle_seconds;
	/* Short intervals tell nothing, so they do not pay for reading. */
	double *now = seconds >= LEAST_BUSY_SECONDS || !m->readings ?
			      calloc(m->groups.count, sizeof(*now)) :
			      NULL;

	if (now && !add_idle_times(&m->groups, now)) {
		free(now);
		now = NULL;
	}
	for (size_t g = 0; g < m->groups.count && m->readings; g++)
		m->stops_in_idle |= m->states[g].hz < SLOWEST_HZ;
	for (size_t g = 0; g < m->groups.count; g++) {
		struct group_state *state = &m->states[g];
		const bool whole =
			now && before && state->online == cpuset_count(&m->groups.groups[g].cpus);
		const double share =
			whole ? 1 - (now[g] - before[g]) / (double)state->online / seconds : 0;
		const bool known = share * seconds >= LEAST_BUSY_SECONDS && share <= 1 &&
				   (m->stops_in_idle || share >= 0.98);

		state->busy_hz = known ? state->hz / share : NAN;
	}
	free(before);
	m->idle_seconds = now;
}
