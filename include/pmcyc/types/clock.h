/* SPDX-License-Identifier: MIT */
/* The types and constants of pmcyc.h. */
#ifndef PMCYC_TYPES_CLOCK_H
#define PMCYC_TYPES_CLOCK_H

#include <stdint.h>

/*
 * A clock, which serves one thread. The caller allocates it. All its fields are private, and it
 * must not be copied.
 */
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

/*
 * Flags for pmcyc_open(), which make it fail instead of falling back to a worse source. The first
 * requires the module. The second requires a source that counts cycles: module, perf or
 * perf-syscall.
 */
#define PMCYC_NEED_MODULE 1U
#define PMCYC_NEED_CYCLES 2U

/* A span's flags. */
#define PMCYC_MIGRATED 1U /* the span ended on another CPU: discard it */
#define PMCYC_PREEMPTED 2U /* the thread left its CPU during the span: discard it */
#define PMCYC_RATE_CHANGED 4U /* the core's speed changed, or the counter paused */
#define PMCYC_ESTIMATED 8U /* the cycles were computed from the time, not counted */
#define PMCYC_BELOW_NOISE 16U /* the span is too short for the source to measure it to within 25% */
/* An interrupt came during the span. Only the module reports interrupts. */
#define PMCYC_INTERRUPTED 32U
#define PMCYC_SPOILED (PMCYC_MIGRATED | PMCYC_PREEMPTED)

/* The flags that pmcyc_counts() returns. If none is set, the source measures only time. */
#define PMCYC_COUNTS_CPU 1U /* the cycles of whatever runs on this CPU */
#define PMCYC_COUNTS_THREAD 2U /* the cycles of this thread, wherever it runs */
#define PMCYC_COUNTS_KERNEL 4U /* system calls and interrupts are included */

/* The start of a span. All its fields are private. */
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

/* A count of cycles, without the time that they took. The flags are the same as a span's. */
struct pmcyc_count {
	uint64_t cycles;
	unsigned int flags;
	unsigned int reserved_;
};

/*
 * Running totals of the interrupts that came while one thread was running. To get the figures for a
 * piece of code, subtract the totals before it from the totals after it.
 */
struct pmcyc_interrupts {
	uint64_t count;
	/*
	 * The cycles in interrupt handlers, without the kernel's entry and exit code or any
	 * softirq.
	 */
	uint64_t handler_cycles;
	/* The latest interrupt, numbered as in /proc/interrupts; -1 before the first interrupt. */
	int32_t last_irq;
	uint32_t reserved_;
};

/* The maximum number of core types. On a machine with more, the perf sources are not used. */
#define PMCYC_MAX_PMUS 8

/* A PMU. The machine has one for each core type, and pmcyc_find_pmus() in pmu.h lists them. */
struct pmcyc_pmu {
	uint32_t type; /* for perf_event_open() */
	char name[44]; /* the name of the PMU's directory in sysfs */
};

/* The architecture's codes for the two events that every PMU has. */
#define PMCYC_CODE_INSTRUCTIONS 0x08
#define PMCYC_CODE_CYCLES 0x11

#endif
