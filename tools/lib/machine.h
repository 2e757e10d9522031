/* SPDX-License-Identifier: MIT */
/* What this machine has, from sysfs. Nothing here disturbs another CPU. */
#ifndef MACHINE_H
#define MACHINE_H

#include "cpuset.h"

#define CPU_FOLDER "/sys/devices/system/cpu"

/* One of the kernel's lists, such as "online" or "isolated"; empty if it has none. */
void machine_cpus(struct cpuset *set, const char *list);

/* Where the calling thread may run. */
void machine_affinity(struct cpuset *set);

/* Whether perf has a driver for the cores' PMUv3. */
bool machine_has_pmu(void);

struct core_type {
	char name[40];
};

/* A name such as "Cortex-A72", else the MIDR's numbers, else "unknown". */
struct core_type machine_core_type(int cpu);
struct core_type core_type_of(uint32_t midr);

#endif
