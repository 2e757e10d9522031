// SPDX-License-Identifier: MIT
#include "cpu_events.h"

#include <sys/syscall.h>
#include <unistd.h>

static int open_in_kernel(const struct perf_event_attr *attr, int cpu, int leader)
{
	struct perf_event_attr host_only = *attr;
	long fd = syscall(SYS_perf_event_open, attr, -1, cpu, leader, PERF_FLAG_FD_CLOEXEC);

	/*
	 * Apple's PMU driver refuses an event that would count KVM guests, for example in Linux
	 * 6.12. So try again with the guests excluded.
	 */
	host_only.exclude_guest = 1;
	if (fd < 0 && errno == EOPNOTSUPP)
		fd = syscall(SYS_perf_event_open, &host_only, -1, cpu, leader,
			     PERF_FLAG_FD_CLOEXEC);
	return fd < 0 ? -errno : (int)fd;
}

void cpu_events_close(const struct monitor *m, struct cpu_events *on_cpu)
{
	for (size_t e = m->specs.count; on_cpu->open && e-- > 0;) {
		if (on_cpu->counters[e].fd >= 0)
			close(on_cpu->counters[e].fd);
	}
	on_cpu->open = false;
}

static int open_one(struct monitor *m, struct cpu_events *on_cpu, size_t e, int *leader)
{
	struct planned_event *plan = &m->plan[e];
	const struct perf_event_attr *attr = &plan->attrs[on_cpu->pmu];
	int fd;

	*leader = m->specs.events[e].spec.follows ? *leader : -1;
	if (plan->support[on_cpu->pmu] == PMCYC_UNSUPPORTED)
		return -ENOENT;
	fd = m->open_event(attr, on_cpu->cpu, *leader);
	if (fd == -EINVAL && *leader >= 0) {
		fd = m->open_event(attr, on_cpu->cpu, -1);
		plan->crowded |= fd >= 0;
	}
	if (fd >= 0) {
		series_of(m, on_cpu->group, e)->opened = true;
		series_of(m, on_cpu->group, e)->unverified |=
			plan->support[on_cpu->pmu] == PMCYC_UNVERIFIED;
		*leader = *leader < 0 ? fd : *leader;
	}
	return fd;
}

int cpu_events_open(struct monitor *m, struct cpu_events *on_cpu)
{
	int leader = -1, err = 0;

	m->open_event = m->open_event ?: open_in_kernel;
	on_cpu->open = true;
	for (size_t e = 0; e < m->specs.count; e++) {
		const int fd = err ?: open_one(m, on_cpu, e, &leader);

		on_cpu->counters[e] = (struct counter){ .fd = fd < 0 ? -1 : fd };
		if (fd == -ENODEV || (fd < 0 && !pmcyc_is_no_such_event(fd)))
			err = fd;
	}
	if (err)
		cpu_events_close(m, on_cpu);
	return err == -ENODEV ? 0 : err;
}
