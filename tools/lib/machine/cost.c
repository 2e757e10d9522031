// SPDX-License-Identifier: MIT
#include "cost.h"

#include <math.h>
#include <pmcyc.h>
#include <unistd.h>

#include "lib/base/now.h"

#define BATCH 32

/* Above an ordinary read of the timer, whose 20 to 50 ns do not shrink as the core gets faster. */
#define SHORTEST_TRAP_NS 80

static inline void read_pmuserenr(void)
{
#if PMCYC_HAVE_COUNTER
	uint64_t access;

	__asm__ __volatile__("mrs %0, pmuserenr_el0" : "=r"(access));
#endif
}

static inline __attribute__((always_inline)) void run_batch(enum cost_of what)
{
#pragma GCC unroll 32
	for (int i = 0; i < BATCH; i++) {
		if (what == COST_SYSCALL)
			getppid();
		else if (what == COST_TIMER)
			pmcyc_ticks();
		else if (what == COST_COUNTER)
			pmcyc_read();
		else
			read_pmuserenr();
	}
}

double cost_ns(enum cost_of what)
{
	double best = INFINITY;

	for (int i = 0; i < 4; i++) {
		const uint64_t start = raw_ns();

		run_batch(what);
		best = fmin(best, (double)(raw_ns() - start) / BATCH);
	}
	return best;
}

bool cost_is_trap(double read_ns, double syscall_ns)
{
	return syscall_ns > 0 && read_ns > fmax(0.4 * syscall_ns, SHORTEST_TRAP_NS);
}
