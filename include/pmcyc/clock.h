/* SPDX-License-Identifier: MIT */
/* The public types, and what an open clock says about itself. */
#ifndef PMCYC_CLOCK_H
#define PMCYC_CLOCK_H

#include "raw.h"

/* Best first. */
enum pmcyc_source {
	PMCYC_SOURCE_MODULE,
	PMCYC_SOURCE_PERF,
	PMCYC_SOURCE_PERF_SYSCALL,
	PMCYC_SOURCE_TIMER,
	PMCYC_SOURCE_CLOCK,
	PMCYC_SOURCES
};

/* For pmcyc_open(): fail rather than take less. */
#define PMCYC_NEED_MODULE 1U
#define PMCYC_NEED_CYCLES 2U

/* A span's flags. Interrupts are counted, and not flagged. */
#define PMCYC_MIGRATED 1U /* it ended on another CPU: discard it */
#define PMCYC_PREEMPTED 2U /* the thread left the CPU meanwhile: discard it */
#define PMCYC_RATE_CHANGED 4U /* the speed changed, or the counter paused; each figure is right */
#define PMCYC_ESTIMATED 8U /* the cycles were scaled from time */
#define PMCYC_SPOILED (PMCYC_MIGRATED | PMCYC_PREEMPTED)

/* From pmcyc_counts(). With none of them, the source counts time. */
#define PMCYC_COUNTS_CPU 1U /* whatever runs on this CPU */
#define PMCYC_COUNTS_THREAD 2U /* this thread, wherever it runs */
#define PMCYC_COUNTS_KERNEL 4U /* system calls and interrupts too */

/* Where a span began. All of it is private. */
struct pmcyc_mark {
	uint64_t cycles_, ticks_, epoch_, reserved_;
};

struct pmcyc_span {
	uint64_t cycles;
	double ns;
	unsigned int flags;
	unsigned int reserved_;
};

struct pmcyc_count {
	uint64_t cycles;
	unsigned int flags;
	unsigned int reserved_;
};

/* Core types on one machine, at most. With more, the perf sources are not used. */
#define PMCYC_MAX_PMUS_ 8

struct pmcyc_perf_page_;

/* What an empty span takes, in cycles, so that it holds at any speed. */
struct pmcyc_overhead_ {
	uint64_t counted; /* between its reads of the counter */
	double timed; /* between its reads of the timer, less the timer's own delay */
};

/* Some of a thread's time, by both counters. The error is in ticks. */
struct pmcyc_stretch_ {
	double cycles, ticks, error;
};

/* One thread's clock, in the caller's memory. All of it is private. */
struct pmcyc_clock {
	/* The inline paths load these in pairs. */
	int64_t watch_offset; /* of the word that a context switch clears, from the thread pointer */
	uint64_t module_key; /* that word's value while PMCCNTR is ours to read */
	uint64_t agree_scale, agree_bias; /* see pmcyc_agrees_() */
	uint64_t agree_window;
	struct pmcyc_overhead_ overhead;
	uint64_t kept_bias, kept_window; /* see pmcyc_rate_held_() */
	uint64_t ns_whole, ns_fraction; /* per tick; both 0 if CNTFRQ is not to be used */
	uintptr_t *owner; /* see pmcyc_owner_ */
	const struct pmcyc_perf_page_ *perf_page; /* of the event that runs on this CPU */
	uint64_t perf_lock, perf_index; /* what that page said ... */
	uint64_t perf_base; /* ... and the total that its counter adds to */
	uint64_t epoch; /* see pmcyc_refresh_() */
	double ns_per_cycle;
	uint64_t untimed_until; /* see pmcyc_timer_read_lately_() */

	uint64_t *descriptor; /* for rseq; null where that does not tell of every switch */
	const volatile uint32_t *stay_word; /* perf's lock, which moves at a switch too ... */
	uint32_t stay_value; /* ... and what it held when the epoch was last checked */
	uint8_t has_rseq;
	uint8_t served; /* the module said that this CPU is on */
	uint8_t shared; /* more than one thread has used the clock */
	uint8_t trapped; /* each read of the counter exits to a hypervisor */
	uint8_t misses_time; /* the counter leaves out the kernel's time, or the host's */
	uint8_t check_overhead; /* the CPU or its speed has changed */
	uint16_t counts;
	int32_t source, device, thread;
	uint32_t generation, perf_events;
	int32_t perf_fds[PMCYC_MAX_PMUS_];
	const struct pmcyc_perf_page_ *perf_pages[PMCYC_MAX_PMUS_];

	uint64_t hz, tick_hz, tick_step;
	double cycles_per_tick, ns_per_tick;
	double timer_read; /* in ticks, which is the same at any speed */
	struct pmcyc_overhead_ slow_overhead; /* of a span that ends out of line */
	double jitter; /* how far empty spans differ from each other, in cycles */
	double slack; /* how far cycles and ticks may differ by noise alone, in cycles: the sum of ... */
	float slack_ticks, slack_cycles; /* ... a part in ticks and a part in cycles */
	double tolerance; /* how far the rate may be off, as a share */

	uint64_t kept_cycles, kept_ticks, kept_epoch; /* see learn.h */
	struct pmcyc_stretch_ series;
	double longest_stretch; /* in the series, in ticks */
	uint64_t probed_at; /* see probe.h; in ticks */
	uint32_t probe_gap;
	float round_cycles; /* of one round of the longer chain */
	uint64_t estimate_offset; /* see pmcyc_estimate_() */
	uint64_t settled_hz; /* where bench.h last found the speed steady */
};

/* The name of a source, or null for a value that is none. */
static inline const char *pmcyc_name_of(enum pmcyc_source source)
{
	static const char *const names[PMCYC_SOURCES] = {
		"module", "perf", "perf-syscall", "timer", "clock",
	};

	return (unsigned int)source < PMCYC_SOURCES ? names[source] : NULL;
}

static inline enum pmcyc_source pmcyc_source_of(const struct pmcyc_clock *c)
{
	return (enum pmcyc_source)c->source;
}

static inline const char *pmcyc_source_name(const struct pmcyc_clock *c)
{
	return pmcyc_name_of(pmcyc_source_of(c));
}

/* PMCYC_COUNTS_* */
static inline unsigned int pmcyc_counts(const struct pmcyc_clock *c)
{
	return c->counts;
}

/* The CPU's rate, as of the clock's latest spans. Any thread may call this. */
static inline uint64_t pmcyc_hz(const struct pmcyc_clock *c)
{
	return __atomic_load_n(&c->hz, __ATOMIC_RELAXED);
}

/* The rate of pmcyc_ticks(): as stated, or as measured where that is wrong. */
static inline uint64_t pmcyc_timer_hz(const struct pmcyc_clock *c)
{
	return c->tick_hz;
}

#endif
