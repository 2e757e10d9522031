/* SPDX-License-Identifier: MIT */
/* Which CPUs a command or the plug-in works on. */
#ifndef MACHINE_CHOOSE_H
#define MACHINE_CHOOSE_H

#include "cpuset.h"
#include "lib/base/array.h"
#include "lib/base/error.h"

enum cpu_use {
	CPUS_TO_COUNT_ON, /* they must be present, and may come online later */
	CPUS_TO_RUN_ON /* they must be online */
};

struct skipped_cpu {
	int cpu;
	const char *reason;
};

/* Zero it first, and free skipped.items afterwards. */
struct cpu_choice {
	struct cpuset cpus;
	bool bracketed; /* as in "[0-3]", which asks for each CPU apart */
	ARRAY(struct skipped_cpu) skipped;
};

/* Takes a list such as "0,2-5", which may be in brackets, or "all". It must not be empty. */
bool cpus_parse(struct cpu_choice *choice, const char *text, enum cpu_use use, struct error *error);

/* Each fails for the first CPU that is not. */
bool cpus_are_present(const struct cpuset *cpus, struct error *error);
bool cpus_are_online(const struct cpuset *cpus, struct error *error);

/* All that can be used, less those that are isolated, which running and counting would disturb. */
bool cpus_choose_default(struct cpu_choice *choice, enum cpu_use use, struct error *error);

/* Moves a CPU from the chosen to the skipped. The reason is not copied. */
bool cpus_skip(struct cpu_choice *choice, int cpu, const char *reason, struct error *error);

#endif
