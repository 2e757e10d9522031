// SPDX-License-Identifier: MIT
#include "cost.h"

#include <math.h>
#include <pmcyc.h>
#include <unistd.h>

#include "lib/base/now.h"

#define BATCH 32

/*
 * This threshold is above the cost of an ordinary read of the timer, which takes 20 to 50 ns
 * however fast the core is.
 */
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

static double time_batches(enum cost_of what, int batches)
{
	const uint64_t start = raw_ns();

	for (int batch = 0; batch < batches; batch++)
		run_batch(what);
	return (double)(raw_ns() - start);
}

/*
 * Times one batch and three batches. The difference cancels the cost of reading the time, which on
 * a slow core equals ten of the reads being measured.
 */
double cost_ns(enum cost_of what)
{
	double one = INFINITY, three = INFINITY;

	for (int i = 0; i < 4; i++) {
		one = fmin(one, time_batches(what, 1));
		three = fmin(three, time_batches(what, 3));
	}
	return fmax(three - one, 0) / (2 * BATCH);
}

bool cost_is_trap(double read_ns, double syscall_ns)
{
	return syscall_ns > 0 && read_ns > fmax(0.4 * syscall_ns, SHORTEST_TRAP_NS);
}
