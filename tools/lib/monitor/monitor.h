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
	uint64_t total; /* it never falls */
	double count; /* in the last interval */
	uint64_t enabled_ns, running_ns; /* of that interval, over the CPUs */
	bool opened; /* some CPU of the group has had the event */
	bool counted; /* ... and counted it, so that the total means something */
	bool whole; /* every CPU that has it counted it in the last interval */
	bool unverified; /* a core that lacked it would count 0 */
};

struct group_state {
	size_t online; /* CPUs that were, for all of the last interval */
	double ipc, hz; /* NaN unless cycles, and for IPC instructions, were counted */
	double busy_hz; /* the speed while not idle, or NaN if that cannot be known */
};

struct monitor {
	/* The caller fills these in, and monitor_close() frees them. */
	struct event_specs specs;
	struct cpu_groups groups;
	warning_callback warn;
	bool skips_unknown; /* an unknown name is a warning, not an error */
	/* Null for the kernel's. Returns a descriptor or -errno. */
	int (*open_event)(const struct perf_event_attr *attr, int cpu, int leader);

	struct series *series; /* for each group, each event */
	struct group_state *states;
	uint64_t read_at, interval_ns; /* when the last interval ended, and its length */

	/* Private. */
	struct planned_event *plan;
	struct cpu_events *cpus;
	size_t cpu_count, cycles, instructions, readings;
	double *idle_seconds; /* of each group, at the last reading; or null */
	struct cpuset
		seen_idle; /* the CPUs whose counter, or that of a core of their type, has stopped */
	struct cpuset stops_in_idle; /* those of them that have no SMT sibling to keep it running */
};

/* Starts counting. An event that does not open is a warning, unless none does. */
bool monitor_open(struct monitor *m, struct catalog *catalog, struct error *error);

/* Ends an interval, and takes up CPUs that have come online. */
void monitor_read(struct monitor *m);

void monitor_close(struct monitor *m);

static inline struct series *series_of(const struct monitor *m, size_t group, size_t event)
{
	return &m->series[group * m->specs.count + event];
}

#endif
