/* SPDX-License-Identifier: MIT */
/*
 * What a clock holds. Each part names the one file that writes it once the clock is open.
 * Documentation/spans.md explains how the parts work together.
 */
#ifndef PMCYC_IMPL_CLOCK_STATE_H
#define PMCYC_IMPL_CLOCK_STATE_H

#include "../types/clock.h"
#include "../uapi.h"
#include "perf.h"
#include "rate.h"

/* Where the cycles come from, and what that source can know: source.h. */
struct pmcyc_source_ {
	enum pmcyc_source kind;
	unsigned int counts; /* as pmcyc_counts() gives it */
	uint8_t by_call; /* a read is a system call or a call of the C library, and no routine */
	uint8_t trapped; /* each read of the counter exits to a hypervisor */
	uint8_t has_counter; /* 0 also while the counter is lost, or this CPU has none */
	uint8_t paged; /* the reader's word is in a kernel's page, and changes at each switch */
	uint8_t read_failed; /* the source must be checked again */
	int lowest_fd;
	uint64_t reopen_after; /* in ticks */

	struct pmcyc_fd_ device;
	const void *device_mapping; /* holds the module */
	const volatile struct pmcyc_thread_page *thread_page; /* that mapping, or null */

	uint32_t perf_events; /* one for each core type */
	struct pmcyc_fd_ perf_fds[PMCYC_MAX_PMUS];
	const struct pmcyc_perf_page_ *perf_pages[PMCYC_MAX_PMUS];
};

/*
 * An epoch changes whenever the thread has left its CPU. It has the thread's count of context
 * switches in its low bits, then the CPU's number, and then a generation. The generation grows
 * when the clock gets another thread, or a counter that has restarted from 0.
 */
#define PMCYC_CPU_SHIFT_ 32
#define PMCYC_GENERATION_SHIFT_ 48

struct pmcyc_empty_section_;

/* What the clock knows of its thread's context switches and interrupts: switches.h. */
struct pmcyc_switches_ {
	uint64_t epoch;
	uint64_t interrupts; /* changes when an interrupt has come, if the source reports those */
	uintptr_t *owner; /* from pmcyc_map_owner_(), or else spare_owner */
	uintptr_t spare_owner, nobody;
	struct pmcyc_empty_section_ *section; /* null unless rseq_cs reports switches */
	uint64_t asking_takes; /* the ticks that asking for the count of switches last took */
	unsigned int count_flags; /* for pmcyc_cycles(); they change when the count restarts */
	int32_t thread_id;
	uint16_t cpu;
	uint8_t handed_over; /* more than one thread has used the clock */
};

/* The timer, which is CLOCK_MONOTONIC for the source "clock": timer.h. */
struct pmcyc_timer_ {
	uint64_t hz;
	uint64_t step; /* the ticks that it moves by at a time, or more */
	uint64_t shortest_switch; /* in ticks: no switch away and back fits into this time */
	double read; /* the ticks that a read takes, which is the same at any speed */
	double ns_per_tick;
	uint64_t ns_whole, ns_fraction; /* per tick, for pmcyc_now_ns(); 0 if CNTFRQ is wrong */
};

/* What an empty span takes: follow.h. It is in cycles, so that it holds at any speed. */
struct pmcyc_overhead_ {
	uint64_t counted; /* between the two reads of the counter */
	double timed; /* between the two reads of the timer, less the timer's own delay */
	double spread; /* of "counted", between its quartiles */
	double jitter; /* how far a span's cycles can stray from its time, the timer's error aside */
	int optimised; /* the code that measured it was compiled with optimisation */
};

/* The core's speed, and what the clock does to follow it: follow.h. */
struct pmcyc_speed_ {
	struct pmcyc_rate_ rate;
	uint64_t hz; /* other threads may read this one */
	double ns_per_cycle;
	double empty_cycles; /* the time of an empty span, at this speed */
	double slack; /* how far noise alone can put a span's cycles from its time */
	double resolved; /* an estimate of fewer cycles than this may be over 25% off */
	uint64_t estimate_offset; /* see pmcyc_estimate_() */

	struct pmcyc_reading_ stretch_start; /* PMCYC_READ_FAILED_ if no stretch has begun */
	uint64_t stretch_epoch;
	int confirmed; /* the last stretch showed this rate, so no probe is needed */
	uint64_t probed_at, probe_gap; /* in ticks */
	int haste; /* how many checks still come early, after a change */
	uint16_t cpu; /* where the overhead was last checked */

	/* A span that ends before this reading may leave the rate alone. */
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

	double settled_ratio; /* where bench.h last found the speed steady */
};

#endif
