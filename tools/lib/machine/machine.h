/* SPDX-License-Identifier: MIT */
/* What this machine has, from sysfs. Nothing here disturbs another CPU. */
#ifndef MACHINE_H
#define MACHINE_H

#include "cpuset.h"
#include "lib/base/array.h"

#define CPU_FOLDER "/sys/devices/system/cpu"

/* Whether the last line of the kernel's log with this prefix has these words. False without rights. */
bool machine_last_logged(const char *prefix, const char *words);

/* One of the kernel's lists, such as "online" or "isolated"; empty if it has none. */
void machine_cpus(struct cpuset *set, const char *list);

/* Those that are isolated or have no tick. */
void machine_isolated(struct cpuset *set);

/* Where the calling thread may run. */
void machine_affinity(struct cpuset *set);

/* Whether perf has a driver for the cores' PMU; and whether that is Arm's PMUv3, which Apple's is not. */
bool machine_has_pmu(void);
bool machine_has_pmuv3(void);

/* Whether the CPU shares its core with another hardware thread that is online. */
bool machine_has_sibling(int cpu);

/* Whether this is a kernel that leaves PMCCNTR unused because the cores have SMT. */
bool machine_withholds_counter(void);

struct core_type {
	char name[40];
};

/* A name such as "Cortex-A72", else the MIDR's numbers, else "unknown". */
struct core_type core_type_of(uint32_t midr);

/* In MIDR, a field that is all ones on every 64-bit core. */
#define MIDR_ARCHITECTURE 0xf0000U

/* A CPU's MIDR, or 0. "root" is a copy of another machine's /sys and /proc, or "". */
uint32_t machine_midr(const char *root, int cpu);

struct cpus_of_name {
	char name[64];
	struct cpuset cpus;
};

/* CPUs, by what they have in common. Zero it first, and free all.items afterwards. */
struct named_cpus {
	ARRAY(struct cpus_of_name) all;
};

/* These return false without memory. */
bool named_cpus_add(struct named_cpus *named, const char *name, int cpu);
bool machine_core_types(struct named_cpus *types, const char *root, const struct cpuset *cpus);
bool machine_governors(struct named_cpus *governors, const struct cpuset *cpus);

/* From cpufreq's files; 0 where there are none. */
double machine_top_hz(int cpu); /* that the governor may choose now */
double machine_highest_hz(int cpu); /* that the core can have */
uint64_t machine_governor_period_ns(int cpu);

#endif
