/* SPDX-License-Identifier: MIT */
/* The types and constants of pmcyc.h. */
#ifndef PMCYC_TYPES_CLOCK_H
#define PMCYC_TYPES_CLOCK_H

#include <stdint.h>

/* One thread's clock, in the caller's memory. All of it is private. Do not copy it. */
struct pmcyc_clock;

/* Where the cycles come from, best first. */
enum pmcyc_source {
	PMCYC_SOURCE_MODULE,
	PMCYC_SOURCE_PERF,
	PMCYC_SOURCE_PERF_SYSCALL,
	PMCYC_SOURCE_TIMER,
	PMCYC_SOURCE_CLOCK,
	PMCYC_SOURCES
};

/* For pmcyc_open(): fail if only a worse source is available. */
#define PMCYC_NEED_MODULE 1U
#define PMCYC_NEED_CYCLES 2U

/* A span's flags. */
#define PMCYC_MIGRATED 1U /* it ended on another CPU: discard it */
#define PMCYC_PREEMPTED 2U /* the thread left the CPU meanwhile: discard it */
#define PMCYC_RATE_CHANGED 4U /* the speed changed, or the counter paused */
#define PMCYC_ESTIMATED 8U /* the cycles were scaled from time */
#define PMCYC_BELOW_NOISE 16U /* the source cannot resolve so short a span to 25% */
#define PMCYC_INTERRUPTED 32U /* an interrupt fell into it; only the module reports these */
#define PMCYC_SPOILED (PMCYC_MIGRATED | PMCYC_PREEMPTED)

/* From pmcyc_counts(). With none of them, the source counts time. */
#define PMCYC_COUNTS_CPU 1U /* whatever runs on this CPU */
#define PMCYC_COUNTS_THREAD 2U /* this thread, wherever it runs */
#define PMCYC_COUNTS_KERNEL 4U /* system calls and interrupts too */

/* Where a span began. All of it is private. */
struct pmcyc_mark {
	uint64_t cycles_, ticks_, epoch_, interrupts_;
};

/* What a piece of code took. */
struct pmcyc_span {
	uint64_t cycles;
	double ns;
	unsigned int flags;
	unsigned int reserved_;
};

/* Cycles with no time. The flags are those of a span. */
struct pmcyc_count {
	uint64_t cycles;
	unsigned int flags;
	unsigned int reserved_;
};

/* The interrupts that have come while one thread ran. Subtract two of these totals. */
struct pmcyc_interrupts {
	uint64_t count;
	uint64_t handler_cycles; /* without the kernel's entry and exit, or any softirq */
	int32_t last_irq; /* as numbered in /proc/interrupts; -1 before the first */
	uint32_t reserved_;
};

/* Core types on one machine, at most. With more, the perf sources are not used. */
#define PMCYC_MAX_PMUS 8

/* There is one for each core type. pmu.h finds them. */
struct pmcyc_pmu {
	uint32_t type; /* for perf_event_open() */
	char name[44]; /* of its folder in sysfs */
};

/* The architecture's codes for the two events that every PMU has. */
#define PMCYC_CODE_INSTRUCTIONS 0x08
#define PMCYC_CODE_CYCLES 0x11

#endif
