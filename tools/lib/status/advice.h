/* SPDX-License-Identifier: MIT */
/* Which source pmcyc_open() would give this user, and what would give a better one. */
#ifndef ADVICE_H
#define ADVICE_H

#include <pmcyc.h>
#include <stdbool.h>

struct source_advice {
	enum pmcyc_source source;
	char counts[80]; /* what it counts, in words */
	const char *fixes[PMCYC_SOURCES]; /* for each better source that this machine could have */
};

/* "in_guest": under a hypervisor that traps the PMU. */
struct source_advice advise_source(bool in_guest,
				   const char *how_to_join /* or null, with no rule */);

/* Whether loading the module is bound to fail, or has failed, because the kernel does not use PMCCNTR. */
bool module_is_withheld(void);

/* The fix for this error, which opening that source returned. */
const char *source_fix(enum pmcyc_source source, int err);

#endif
