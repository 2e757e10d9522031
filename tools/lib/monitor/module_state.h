/* SPDX-License-Identifier: MIT */
/* The module's state for each CPU, for export with the monitor's figures. */
#ifndef MONITOR_MODULE_STATE_H
#define MONITOR_MODULE_STATE_H

#include <stdbool.h>

#include "lib/base/array.h"
#include "lib/machine/cpuset.h"

struct module_cpu {
	int cpu;
	char state[16];
	long long repairs;
};

/* Zero it first, and free cpus.items afterwards. */
struct module_state {
	bool loaded;
	ARRAY(struct module_cpu) cpus;
};

/*
 * Reads the state of every CPU. With access=full, reading a CPU's state interrupts that CPU, so
 * only the monitored CPUs are read in that case.
 */
void module_state_read(struct module_state *module, const struct cpuset *monitored);

#endif
