/* SPDX-License-Identifier: MIT */
/* Which CPUs a command or the plug-in works on. */
#ifndef MACHINE_CHOOSE_H
#define MACHINE_CHOOSE_H

#include "cpuset.h"
#include "lib/base/array.h"
#include "lib/base/error.h"

enum cpu_use {
	CPUS_TO_COUNT_ON, /* the CPUs must be present, and may come online later */
	CPUS_TO_RUN_ON /* the CPUs must be online */
};

struct skipped_cpu {
	int cpu;
	const char *reason;
};

/* Zero it first, and free skipped.items afterwards. */
struct cpu_choice {
	struct cpuset cpus;
	bool bracketed; /* the list was like "[0-3]", which asks for each CPU separately */
	ARRAY(struct skipped_cpu) skipped;
};

/* Parses "all", or a list such as "0,2-5", which may be in brackets. An empty list is an error. */
bool cpus_parse(struct cpu_choice *choice, const char *text, enum cpu_use use, struct error *error);

/* If a CPU is not present, or not online, these fail and the error names the first such CPU. */
bool cpus_are_present(const struct cpuset *cpus, struct error *error);
bool cpus_are_online(const struct cpuset *cpus, struct error *error);

/*
 * Chooses all usable CPUs except the isolated ones, which running or counting there would disturb.
 * For CPUS_TO_RUN_ON, it also skips the CPUs outside the caller's affinity.
 */
bool cpus_choose_default(struct cpu_choice *choice, enum cpu_use use, struct error *error);

/* Moves a CPU from choice->cpus to choice->skipped. The string "reason" is not copied. */
bool cpus_skip(struct cpu_choice *choice, int cpu, const char *reason, struct error *error);

#endif
