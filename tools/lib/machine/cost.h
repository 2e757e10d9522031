/* SPDX-License-Identifier: MIT */
/* What one read of a register costs, and whether that means a trap. */
#ifndef COST_H
#define COST_H

#include <stdbool.h>

enum cost_of {
	COST_SYSCALL,
	COST_TIMER,
	COST_COUNTER, /* needs access to PMCCNTR */
	/*
	 * Reads PMUSERENR, which needs only a PMU. A hypervisor traps it together with the other
	 * PMU registers.
	 */
	COST_PMU
};

/*
 * Returns the nanoseconds that one read or call takes on this CPU, from the fastest of several
 * batches.
 */
double cost_ns(enum cost_of what);

/* Whether a read is trapped. A trap costs a large part of what a system call does, or more. */
bool cost_is_trap(double read_ns, double syscall_ns);

#define TRAPPED_COUNTER_FIX \
	"spans exclude the cost of the trap, but each still slows the program; if you take many, set PMCYC_SOURCE=timer"

#endif
