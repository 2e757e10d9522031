/* SPDX-License-Identifier: MIT */
/* The loop of pmcyc jitter. While nothing disturbs it, it makes no system call and touches no new memory. */
#ifndef JITTER_SPIN_H
#define JITTER_SPIN_H

#include "lib/jitter/jitter.h"

/* Before it measures, the loop spins this long, for the governor to raise the speed and the tick to stop. */
#define JITTER_WARM_UP_NS 250000000U

/* Measures the CPU that the caller is pinned to, and fills in the result. */
void spin(struct cpu_jitter *result, struct pmcyc_clock *clock);

#endif
