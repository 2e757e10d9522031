/* SPDX-License-Identifier: MIT */
/* What one read of a register costs, and whether that means a trap. */
#ifndef COST_H
#define COST_H

#include <stdbool.h>

enum cost_of {
	COST_SYSCALL,
	COST_TIMER,
	COST_COUNTER, /* needs access to PMCCNTR */
	COST_PMU /* PMUSERENR: needs only a PMU, and a hypervisor traps it with the rest */
};

/* Nanoseconds for one, on this CPU: the best of several batches. */
double cost_ns(enum cost_of what);

/* A read that leaves user space costs a good part of a system call, or more. */
bool cost_is_trap(double read_ns, double syscall_ns);

#define TRAPPED_COUNTER_FIX \
	"spans leave that out, but slow the program; where they are frequent, set PMCYC_SOURCE=timer, which has no such cost"

#endif
