/* SPDX-License-Identifier: MIT */
/* What a clock holds. */
#ifndef PMCYC_IMPL_CLOCK_STATE_H
#define PMCYC_IMPL_CLOCK_STATE_H

struct pmcyc_perf_page_;
struct pmcyc_routines_;

/* See descriptors.h. The number is 0 for none. */
struct pmcyc_fd_ {
	uint32_t number : 22, id : 10;
};

struct pmcyc_reading_ {
	uint64_t cycles, ticks;
};

/* What an empty span takes, in cycles, so that it holds at any speed. */
struct pmcyc_overhead_ {
	uint64_t counted; /* between its reads of the counter */
	double timed; /* between its reads of the timer, less the timer's own delay */
};

/* The overheads of spans that were compiled in one way: see pmcyc_this_build_(). */
struct pmcyc_build_ {
	uint64_t window; /* for pmcyc_agrees_(); 0 until the overheads are measured */
	uint64_t subtracted; /* from a span that ends inline */
	struct pmcyc_overhead_ overhead, slow_overhead;
};

#define PMCYC_BUILDS_ 9

/* Some of a thread's time, by both counters. The error is in ticks. */
struct pmcyc_stretch_ {
	double cycles, ticks, error;
};

/* What a routine of routines.h does. */
enum pmcyc_read_ {
	PMCYC_READ_FIRST_, /* a barrier, the timer, the cycles */
	PMCYC_READ_LAST_, /* a barrier, the cycles, the timer */
	PMCYC_READ_ORDERED_, /* a barrier, the cycles */
	PMCYC_READ_PLAIN_, /* the cycles */
	PMCYC_READS_
};

typedef struct pmcyc_reading_ pmcyc_reader_(struct pmcyc_clock *c, int timed);

/*
 * What the kernel, the routines and other clocks read. The kernel kills a thread
 * whose rseq word points at a bad critical section, so this has a page of its own,
 * which outlives a clock that is never closed.
 */
struct pmcyc_page_ {
	/* struct rseq_cs. */
	uint64_t version, start, length, abort;
	/* Equal for the clocks of one thread that saw the same switch last. Every release keeps it here. */
	uint64_t key;
	uint64_t signature; /* before the abort address of an empty section */

	struct {
		uintptr_t code; /* 0 where this read must be made out of line */
		int64_t word_offset; /* of the rseq word, from the thread pointer */
	} reads[PMCYC_READS_];

	/* For the routines that check the owner first. */
	uintptr_t after_owner[PMCYC_READS_];
	const uintptr_t *owner;
	uint64_t self, zero; /* stand in for the rseq word: as set, and as cleared */

	/* For perf's routines. */
	uintptr_t counter_code;
	uint64_t base;
	const volatile uint32_t *lock_word;
	uint64_t lock;

	/* For the timer's. */
	uint64_t cycles_per_tick, probe_due;

	/* In the file that opened the clock. All are null once that is unloaded. */
	const struct pmcyc_routines_ *routines;
	pmcyc_reader_ *read_first, *read_last;
	struct pmcyc_page_ **listed_at;

	/* What does not fit into struct pmcyc_clock, whose size is fixed. */
	struct pmcyc_build_ builds[PMCYC_BUILDS_];
	const void *device_page;
	double deviation; /* how far empty spans lie from the overhead, on average */
	uint64_t reads_fail; /* the last read of perf gave no count */
	uint64_t reopen_after; /* in ticks */
	uintptr_t spare_owner; /* stands in for the owner's page where that cannot be mapped */

	/* For the source perf-syscall: see syscall_reads.h. */
	uint64_t random_state;
	uint64_t read_ticks; /* what the last read took */
	uint64_t count_corrected; /* a delay was taken off the last span's count */
};

struct pmcyc_clock {
	/* The inline paths load these in pairs. */
	struct pmcyc_page_ *page;
	uint64_t epoch; /* see epoch.h */
	uint64_t agree_scale, agree_bias; /* see pmcyc_agrees_() */
	uint64_t kept_bias, kept_window; /* see pmcyc_rate_held_() */
	uint64_t ns_whole, ns_fraction; /* per tick; both 0 if CNTFRQ is not to be used */
	double ns_per_cycle;
	uint64_t untimed_until; /* see pmcyc_timer_read_lately_() */
	uint32_t inline_flags; /* of a span that ends inline */
	uint32_t build; /* the one that overhead and slow_overhead are for */

	uintptr_t *owner; /* the thread pointer of the clock's thread, in a page that fork zeroes */
	const struct pmcyc_perf_page_ *perf_page; /* of the event that runs on this CPU */
	uint64_t perf_lock, perf_index; /* what that page said ... */
	uint64_t perf_base; /* ... and the total that its counter adds to */
	const volatile uint32_t *perf_lock_word; /* in perf's page; a switch changes it too ... */
	uint32_t perf_lock_seen; /* ... and what it held when the epoch was last checked */
	uint8_t uses_rseq;
	uint8_t rseq_tells; /* of every switch */
	uint8_t measured_path; /* pmcyc_path_of_reads_(), when the overheads were measured */
	uint8_t has_counter; /* 0 where the module has none, or while our events are lost */
	uint8_t shared; /* more than one thread has used the clock */
	uint8_t trapped; /* each read of the counter exits to a hypervisor */
	uint8_t misses_time; /* the counter leaves out the kernel's time, or the host's */
	uint8_t check_overhead; /* the CPU or its speed has changed */
	uint8_t gave_count; /* pmcyc_cycles() has been called */
	uint8_t count_flags; /* for pmcyc_cycles() */
	uint16_t counts;
	int32_t source, thread, lowest_fd;
	uint32_t generation, perf_events;
	struct pmcyc_fd_ device, perf_fds[PMCYC_MAX_PMUS];
	const struct pmcyc_perf_page_ *perf_pages[PMCYC_MAX_PMUS];

	uint64_t hz, tick_hz, tick_step, agree_window;
	double cycles_per_tick, ns_per_tick;
	double timer_read; /* in ticks, which is the same at any speed */
	struct pmcyc_overhead_ overhead,
		slow_overhead; /* of spans that end inline, and out of line */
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

#endif
