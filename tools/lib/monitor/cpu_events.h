/* SPDX-License-Identifier: MIT */
/* Private to the monitor: which events to open on each PMU, and which are open on each CPU. */
#ifndef MONITOR_CPU_EVENTS_H
#define MONITOR_CPU_EVENTS_H

#include "monitor.h"

struct planned_event {
	struct perf_event_attr attrs[PMCYC_MAX_PMUS];
	enum pmcyc_support support[PMCYC_MAX_PMUS];
	bool crowded; /* the event did not fit into its group, and was opened separately */
	bool starved; /* the user has been told that its group gets no counters */
};

struct cpu_events {
	int cpu;
	size_t pmu, group;
	bool open;
	struct counter *counters; /* one for each event */
};

/*
 * Opens the events on one CPU. Returns 0, even if the CPU is offline or lacks some events. Returns
 * -errno for an error that prevents all counting, such as a lack of permission.
 */
int cpu_events_open(struct monitor *m, struct cpu_events *on_cpu);
void cpu_events_close(const struct monitor *m, struct cpu_events *on_cpu);

/*
 * Warns about each group of events that has waited at least "waited_ns" for its counters. Each
 * group is reported only once.
 */
void tell_of_starved_groups(struct monitor *m, uint64_t waited_ns);

/*
 * Begins the first interval. Opening the events takes a while, and what they counted during that
 * time is discarded.
 */
void monitor_restart(struct monitor *m);

#endif
