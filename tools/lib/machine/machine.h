/* SPDX-License-Identifier: MIT */
/* What this machine has, from sysfs. Nothing here disturbs another CPU. */
#ifndef MACHINE_H
#define MACHINE_H

#include "cpuset.h"
#include "lib/base/array.h"

#define CPU_FOLDER "/sys/devices/system/cpu"

/*
 * Finds the last line of the kernel log that contains "prefix", and returns whether "words" follows
 * in that line. Returns false if the caller may not read the log.
 */
bool machine_last_logged(const char *prefix, const char *words);

/* Reads one of the kernel's CPU lists, such as "online". A missing list gives an empty set. */
void machine_cpus(struct cpuset *set, const char *list);

/* The CPUs that are isolated or tickless (nohz_full). */
void machine_isolated(struct cpuset *set);

/* The CPUs on which the calling thread may run. */
void machine_affinity(struct cpuset *set);

/*
 * machine_has_pmu() says whether perf has a driver for the cores' PMU. machine_has_pmuv3() also
 * requires that PMU to be Arm's PMUv3, which Apple's is not.
 */
bool machine_has_pmu(void);
bool machine_has_pmuv3(void);

/* Whether the CPU shares its core with another hardware thread that is online. */
bool machine_has_sibling(int cpu);

/* Whether this is a kernel that leaves PMCCNTR unused because the cores have SMT. */
bool machine_withholds_counter(void);

struct core_type {
	char name[40];
};

/*
 * Returns a name such as "Cortex-A72". For a core that has no known name, it gives the MIDR's
 * implementer and part numbers, and for a MIDR of 0, "unknown".
 */
struct core_type core_type_of(uint32_t midr);

/* The architecture field of MIDR, which is all ones on every 64-bit core. */
#define MIDR_ARCHITECTURE 0xf0000U

/*
 * Returns a CPU's MIDR, or 0 if it is unknown. "root" is a folder that contains a copy of another
 * machine's /sys and /proc, or "" for this machine.
 */
uint32_t machine_midr(const char *root, int cpu);

struct cpus_of_name {
	char name[64];
	struct cpuset cpus;
};

/*
 * CPUs grouped under a name that they share, such as their core type or governor. Zero it first,
 * and free all.items afterwards.
 */
struct named_cpus {
	ARRAY(struct cpus_of_name) all;
};

/* These return false if out of memory. */
bool named_cpus_add(struct named_cpus *named, const char *name, int cpu);
bool machine_core_types(struct named_cpus *types, const char *root, const struct cpuset *cpus);
bool machine_governors(struct named_cpus *governors, const struct cpuset *cpus);

struct machine_name {
	char text[256];
};

/* For a picture's heading, such as "web3 (4 x Cortex-A76, Linux 6.12.1)". */
struct machine_name machine_name(void);

/* These read cpufreq's files, and return 0 if the files are missing. */
double machine_top_hz(int cpu); /* the highest speed that the governor may choose now */
double machine_highest_hz(int cpu); /* the highest speed that the core supports */
uint64_t machine_governor_period_ns(int cpu);

#endif
