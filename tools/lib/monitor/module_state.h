/* SPDX-License-Identifier: MIT */
/* What the module says of each CPU, for export. */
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

/* Of every CPU. But with access=full a reading interrupts the CPU, so then only of the monitored ones. */
void module_state_read(struct module_state *module, const struct cpuset *monitored);

#endif
