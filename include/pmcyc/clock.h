/* SPDX-License-Identifier: MIT */
/* The public types, and what an open clock says about itself. */
#ifndef PMCYC_CLOCK_H
#define PMCYC_CLOCK_H

#include "raw.h"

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

/* A span's flags. Interrupts are counted, and not flagged. */
#define PMCYC_MIGRATED 1U /* it ended on another CPU: discard it */
#define PMCYC_PREEMPTED 2U /* the thread left the CPU meanwhile: discard it */
#define PMCYC_RATE_CHANGED 4U /* the speed changed, or the counter paused; each figure is right */
#define PMCYC_ESTIMATED 8U /* the cycles were scaled from time */
#define PMCYC_BELOW_NOISE 16U /* too short for the source to tell from an empty span */
#define PMCYC_SPOILED (PMCYC_MIGRATED | PMCYC_PREEMPTED)

/* From pmcyc_counts(). With none of them, the source counts time. */
#define PMCYC_COUNTS_CPU 1U /* whatever runs on this CPU */
#define PMCYC_COUNTS_THREAD 2U /* this thread, wherever it runs */
#define PMCYC_COUNTS_KERNEL 4U /* system calls and interrupts too */

/* Where a span began. All of it is private. */
struct pmcyc_mark {
	uint64_t cycles_, ticks_, epoch_, reserved_;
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

/* The name of a source, or null for a value that is none. */
PMCYC_HOT_ const char *pmcyc_name_of(enum pmcyc_source source);

/* The source that the clock opened, or the last that it tried. */
PMCYC_HOT_ enum pmcyc_source pmcyc_source_of(const struct pmcyc_clock *c);

/* The name of that source. */
PMCYC_HOT_ const char *pmcyc_source_name(const struct pmcyc_clock *c);

/* What the source counts: a sum of PMCYC_COUNTS_*. */
PMCYC_HOT_ unsigned int pmcyc_counts(const struct pmcyc_clock *c);

/* The CPU's rate, as of the clock's latest spans. Any thread may call this. */
PMCYC_HOT_ uint64_t pmcyc_hz(const struct pmcyc_clock *c);

/* The rate of pmcyc_ticks(): as stated, or as measured where that is wrong. */
PMCYC_HOT_ uint64_t pmcyc_timer_hz(const struct pmcyc_clock *c);

#include "impl/clock_state.h"
#if PMCYC_WITH_HOT_
#include "impl/clock.h"
#endif

#endif
