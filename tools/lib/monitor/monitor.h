/* SPDX-License-Identifier: MIT */
/* Counts events on groups of CPUs, for the command and for the collectd plug-in. */
#ifndef MONITOR_H
#define MONITOR_H

#include <linux/perf_event.h>

#include "lib/events/catalog.h"
#include "lib/events/spec.h"
#include "counter.h"
#include "groups.h"

/* One event in one group of CPUs. */
struct series {
	uint64_t total; /* the count since the start; it never decreases */
	double count; /* in the last interval */
	uint64_t enabled_ns, running_ns; /* in the last interval, summed over the CPUs */
	bool opened; /* the event has been opened on some CPU of the group */
	bool counted; /* some CPU has counted the event, so "total" is meaningful */
	bool whole; /* every CPU that has the event counted it in the last interval */
	bool unverified; /* the core may lack the event, in which case it counts 0 */
};

struct group_state {
	size_t online; /* how many CPUs were online for all of the last interval */
	double ipc, hz; /* NaN unless cycles were counted; "ipc" needs instructions too */
	double busy_hz; /* the speed while not idle, or NaN if that cannot be known */
};

struct monitor {
	/* The caller fills these in, and monitor_close() frees them. */
	struct event_specs specs;
	struct cpu_groups groups;
	warning_callback warn;
	bool skips_unknown; /* an unknown name is a warning, not an error */
	/* Opens an event, and returns a descriptor or -errno. Null means perf_event_open(). */
	int (*open_event)(const struct perf_event_attr *attr, int cpu, int leader);

	struct series *series; /* one for each group and event; see series_of() */
	struct group_state *states;
	uint64_t read_at, interval_ns; /* when the last interval ended, and its length */

	/* Private. */
	struct planned_event *plan;
	struct cpu_events *cpus;
	size_t cpu_count, cycles, instructions, readings;
	double *idle_seconds; /* each group's idle time at the last reading, or null */
	/* The CPUs of each core type on which a counter has been seen to stop in idle. */
	struct cpuset seen_idle;
	/* The CPUs in seen_idle that have no SMT sibling to keep their counter running. */
	struct cpuset stops_in_idle;
};

/* Starts counting. An unsupported event gives a warning, but it is an error if none opens. */
bool monitor_open(struct monitor *m, struct catalog *catalog, struct error *error);

/* Ends an interval, and starts counting on any CPUs that have come online. */
void monitor_read(struct monitor *m);

void monitor_close(struct monitor *m);

static inline struct series *series_of(const struct monitor *m, size_t group, size_t event)
{
	return &m->series[group * m->specs.count + event];
}

#endif
