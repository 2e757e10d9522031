/* SPDX-License-Identifier: MIT */
/* Within the monitor: what to open on each PMU, and what is open on each CPU. */
#ifndef MONITOR_CPU_EVENTS_H
#define MONITOR_CPU_EVENTS_H

#include "monitor.h"

struct planned_event {
	struct perf_event_attr attrs[PMCYC_MAX_PMUS];
	enum pmcyc_support support[PMCYC_MAX_PMUS];
	bool crowded; /* it did not fit into its group */
	bool starved; /* the user has been told that its group gets no counters */
};

struct cpu_events {
	int cpu;
	size_t pmu, group;
	bool open;
	struct counter *counters; /* one for each event */
};

/* Returns 0, also if the CPU is offline, or -errno for what stops every event. */
int cpu_events_open(struct monitor *m, struct cpu_events *on_cpu);
void cpu_events_close(const struct monitor *m, struct cpu_events *on_cpu);

/* Warns, once, of each group of events that has waited this long for its counters. */
void tell_of_starved_groups(struct monitor *m, uint64_t waited_ns);

/* Begins the first interval: opening takes a while, and what was counted meanwhile is dropped. */
void monitor_restart(struct monitor *m);

#endif
