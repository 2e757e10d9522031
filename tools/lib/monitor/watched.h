/* SPDX-License-Identifier: MIT */
/* Within the monitor: what to open on each PMU, and what is open on each CPU. */
#ifndef MONITOR_WATCHED_H
#define MONITOR_WATCHED_H

#include "monitor.h"

struct planned_event {
	struct pmcyc_perf_attr_ attrs[PMCYC_MAX_PMUS_];
	enum pmcyc_support_ support[PMCYC_MAX_PMUS_];
	bool crowded; /* it did not fit into its group */
};

struct watched_cpu {
	int cpu;
	size_t pmu, group;
	bool open;
	struct counter *counters; /* one for each event */
};

/* Returns 0, also if the CPU is offline, or -errno for what stops every event. */
int watched_open(struct monitor *m, struct watched_cpu *watched);
void watched_close(const struct monitor *m, struct watched_cpu *watched);

/* Begins the first interval: opening takes a while, and what was counted meanwhile is dropped. */
void monitor_restart(struct monitor *m);

#endif
