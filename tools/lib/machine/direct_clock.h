/* SPDX-License-Identifier: MIT */
/* A clock for a loop that cannot afford a system call for each reading. */
#ifndef MACHINE_DIRECT_CLOCK_H
#define MACHINE_DIRECT_CLOCK_H

#include <pmcyc.h>
#include <stdlib.h>

/*
 * Like pmcyc_open(), but where that would choose perf-syscall, this opens a source that estimates
 * cycles from time. It keeps perf-syscall if PMCYC_SOURCE asks for it.
 */
static inline int open_without_system_calls(struct pmcyc_clock *c)
{
	const int err = pmcyc_open(c, 0);

	if (err || pmcyc_source_of(c) != PMCYC_SOURCE_PERF_SYSCALL ||
	    *(getenv("PMCYC_SOURCE") ?: ""))
		return err;
	pmcyc_close(c);
	return pmcyc_open_source(c, PMCYC_SOURCE_TIMER) ? pmcyc_open_source(c, PMCYC_SOURCE_CLOCK) :
							  0;
}

#endif
