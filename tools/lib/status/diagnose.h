/* SPDX-License-Identifier: MIT */
/*
 * Who can read the counter, why not, and what fixes it. It opens no perf event
 * and runs on no other CPU, so it leaves isolated CPUs alone.
 */
#ifndef DIAGNOSE_H
#define DIAGNOSE_H

#include "advice.h"
#include "lib/base/warning.h"
#include "rule.h"

/* From /sys/kernel/pmcyc. The rest is set only if it is loaded. */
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
	bool taken; /* the module is loaded, and another event has the counter ... */
	char holder[128]; /* ... whose owner this is */
};

struct diagnosis {
	struct module_status module;
	ARRAY(struct cpu_status) cpus;
	struct source_advice advice;
	struct warnings warnings;
};

/* Fails without memory. Free the diagnosis either way. */
bool diagnose(struct diagnosis *diagnosis);
void diagnosis_free(struct diagnosis *diagnosis);

/* Whether every CPU that should have the counter has it. */
bool diagnosis_is_good(const struct diagnosis *diagnosis);

#endif
