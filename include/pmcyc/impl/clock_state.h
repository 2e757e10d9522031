/* SPDX-License-Identifier: MIT */
/*
 * The layout of a clock. The comment on each part names the one file that writes that part once the
 * clock is open. Documentation/spans.md explains how the parts work together.
 */
#ifndef PMCYC_IMPL_CLOCK_STATE_H
#define PMCYC_IMPL_CLOCK_STATE_H

#include "../types/clock.h"
#include "../uapi.h"
#include "perf.h"
#include "rate.h"

/* Where the cycles come from, and what that source is capable of. Written by source.h. */
struct pmcyc_source_ {
	enum pmcyc_source kind;
	unsigned int counts; /* as pmcyc_counts() gives it */
	/* The source is read by a system call or a C library call, not by a routine of reader.h. */
	uint8_t by_call;
	uint8_t trapped; /* each read of the counter exits to a hypervisor */
	uint8_t has_counter; /* also 0 while the counter is lost, or if this CPU has none */
	/* The reader's word is in a page from the kernel, and changes at each context switch. */
	uint8_t paged;
	uint8_t read_failed; /* the source must be checked again */
	int lowest_fd;
	uint64_t reopen_after; /* in ticks */

	struct pmcyc_fd_ device;
	const void *device_mapping; /* keeps the module loaded */
	/* device_mapping if that is the thread's page, otherwise null. */
	const volatile struct pmcyc_thread_page *thread_page;

	uint32_t perf_events; /* one for each core type */
	struct pmcyc_fd_ perf_fds[PMCYC_MAX_PMUS];
	const struct pmcyc_perf_page_ *perf_pages[PMCYC_MAX_PMUS];
};

/*
 * The epoch is a number that changes whenever the thread has left its CPU. From the low bits up, it
 * holds the thread's count of context switches, the CPU's number, and a generation. The generation
 * increases when another thread takes over the clock, or when the counter restarts from 0.
 */
#define PMCYC_CPU_SHIFT_ 32
#define PMCYC_GENERATION_SHIFT_ 48

struct pmcyc_empty_section_;

/* What the clock knows of its thread's context switches and interrupts. Written by switches.h. */
struct pmcyc_switches_ {
	uint64_t epoch;
	uint64_t interrupts; /* changes when an interrupt has come, if the source reports those */
	uintptr_t *owner; /* from pmcyc_map_owner_(), or else spare_owner */
	uintptr_t spare_owner, nobody;
	struct pmcyc_empty_section_ *section; /* null unless rseq_cs reports switches */
	/* The ticks that the last system call for the count of switches took. */
	uint64_t asking_takes;
	unsigned int count_flags; /* for pmcyc_cycles(); they change when the count restarts */
	int32_t thread_id;
	uint16_t cpu;
	uint8_t handed_over; /* more than one thread has used the clock */
};

/*
 * The timer's properties. For the source "clock", the timer is CLOCK_MONOTONIC. Written by timer.h.
 */
struct pmcyc_timer_ {
	uint64_t hz;
	uint64_t step; /* an upper bound on the ticks by which the timer advances at a time */
	/* In ticks; a context switch away and back always takes longer than this. */
	uint64_t shortest_switch;
	double read; /* the ticks that a read takes, which is the same at any speed */
	double ns_per_tick;
	/* The nanoseconds per tick in fixed point, for pmcyc_now_ns(); 0 if CNTFRQ is wrong. */
	uint64_t ns_whole, ns_fraction;
};

/*
 * What an empty span takes, in cycles, so that the values are valid at any speed. Written by
 * follow.h.
 */
struct pmcyc_overhead_ {
	uint64_t counted; /* between the two reads of the counter */
	double timed; /* between the two reads of the timer, less the timer's own delay */
	double spread; /* the interquartile range of "counted" */
	/* How far a span's cycles can differ from its time, not counting the timer's error. */
	double jitter;
	int optimised; /* the code that measured it was compiled with optimisation */
};

/* The core's speed, and the state for tracking it. Written by follow.h. */
struct pmcyc_speed_ {
	struct pmcyc_rate_ rate;
	uint64_t hz; /* other threads may read this one */
	double ns_per_cycle;
	double empty_cycles; /* the time of an empty span, in cycles at this speed */
	/*
	 * The largest difference between a span's cycles and its time that noise alone can cause.
	 */
	double slack;
	double resolved; /* an estimate of fewer cycles than this may be over 25% off */
	uint64_t estimate_offset; /* see pmcyc_estimate_() */

	struct pmcyc_reading_ stretch_start; /* PMCYC_READ_FAILED_ if no stretch has begun */
	uint64_t stretch_epoch;
	int confirmed; /* the last stretch showed this rate, so no probe is needed */
	uint64_t probed_at, probe_gap; /* in ticks */
	/* How many more checks of the rate come early because the rate has just changed. */
	int haste;
	uint16_t cpu; /* the CPU on which the overhead was last checked */

	/* A span that ends before this reading does not need to check the rate. */
	struct pmcyc_reading_ check_at;
};

/* The rate is checked once in this many cycles, which costs about 0.3% of them. */
#define PMCYC_CHECK_CYCLES_ 65536

struct pmcyc_clock {
	struct pmcyc_reader_ reader; /* source.h and switches.h fill it in together */
	struct pmcyc_switches_ switches;
	struct pmcyc_speed_ speed;
	struct pmcyc_overhead_ overhead;
	struct pmcyc_timer_ timer;
	struct pmcyc_source_ source;

	double settled_ratio; /* the ratio at which bench.h last found the speed steady */
};

#endif
