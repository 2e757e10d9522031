// SPDX-License-Identifier: MIT
#include "cost.h"

#include <math.h>
#include <pmcyc.h>
#include <unistd.h>

#define BATCH 32

/* Above an ordinary read of the timer, whose 20 to 50 ns do not shrink as the core gets faster. */
#define SHORTEST_TRAP_NS 80

PMCYC_INLINE_ void run_batch(enum cost_of what)
{
#pragma GCC unroll 32
	for (int i = 0; i < BATCH; i++) {
		if (what == COST_SYSCALL)
			getppid();
		else if (what == COST_TIMER)
			pmcyc_ticks();
		else if (what == COST_COUNTER)
			pmcyc_read();
#if PMCYC_HAVE_COUNTER
		else
			pmcyc_counter_open_();
#endif
	}
}

double cost_ns(enum cost_of what)
{
	double best = INFINITY;

	for (int i = 0; i < 4; i++) {
		const uint64_t start = pmcyc_kernel_ns_(PMCYC_CLOCK_RAW_);

		run_batch(what);
		best = fmin(best, (double)(pmcyc_kernel_ns_(PMCYC_CLOCK_RAW_) - start) / BATCH);
	}
	return best;
}

bool cost_is_trap(double read_ns, double syscall_ns)
{
	return syscall_ns > 0 && read_ns > fmax(0.4 * syscall_ns, SHORTEST_TRAP_NS);
}
