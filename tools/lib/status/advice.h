/* SPDX-License-Identifier: MIT */
/* Which source pmcyc_open() would give this user, and what would give a better one. */
#ifndef ADVICE_H
#define ADVICE_H

#include <pmcyc.h>
#include <stdbool.h>

struct source_advice {
	enum pmcyc_source source;
	char counts[80]; /* what the source counts, in words */
	const char *fixes[PMCYC_SOURCES]; /* how to get each better source that is possible here */
};

/*
 * Set "in_guest" under a hypervisor that traps the PMU. "how_to_join" tells the user how to be
 * admitted by the module's rule.
 */
struct source_advice advise_source(bool in_guest,
				   const char *how_to_join /* null if there is no rule */);

/* Whether loading the module will fail, or has failed, because the kernel does not use PMCCNTR. */
bool module_is_withheld(void);

/* Returns the fix for the error "err", which came from opening this source. */
const char *source_fix(enum pmcyc_source source, int err);

#endif
