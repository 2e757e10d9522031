/* SPDX-License-Identifier: MIT */
/*
 * Finds out who can read the counter, what prevents it, and how to fix that. This code opens no
 * perf event and runs nothing on other CPUs, so it does not disturb isolated CPUs.
 */
#ifndef DIAGNOSE_H
#define DIAGNOSE_H

#include "advice.h"
#include "lib/base/warning.h"
#include "rule.h"

/*
 * The module's status, from /sys/kernel/pmcyc. The other fields are valid only if "loaded" is set.
 */
struct module_status {
	bool loaded, enabled;
	char access[16], repair[16];
	long long users;
	struct rule rule;
	char how_to_join[2200];
};

struct cpu_status {
	int cpu;
	char state[32], cause[448], fix[256];
	long long repairs;
	bool taken; /* the module is loaded, but another perf event has the counter */
	char holder[128]; /* the owner of that event */
};

struct diagnosis {
	struct module_status module;
	ARRAY(struct cpu_status) cpus;
	struct source_advice advice;
	struct warnings warnings;
};

/* Returns false if out of memory. Call diagnosis_free() in either case. */
bool diagnose(struct diagnosis *diagnosis);
void diagnosis_free(struct diagnosis *diagnosis);

/* Whether every CPU that should have the counter has it. */
bool diagnosis_is_good(const struct diagnosis *diagnosis);

#endif
