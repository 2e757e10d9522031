/* SPDX-License-Identifier: MIT */
/* What a clock holds. */
#ifndef PMCYC_IMPL_CLOCK_STATE_H
#define PMCYC_IMPL_CLOCK_STATE_H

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

struct pmcyc_clock {
	/* The inline paths load these in pairs. */
	int64_t rseq_word_offset; /* of the word that a context switch clears, from the thread pointer */
	uint64_t inline_rseq_value; /* that word's value while PMCCNTR is ours to read */
	uint64_t agree_scale, agree_bias; /* see pmcyc_agrees_() */
	uint64_t agree_window;
	struct pmcyc_overhead_ overhead;
	uint64_t kept_bias, kept_window; /* see pmcyc_rate_held_() */
	uint64_t ns_whole, ns_fraction; /* per tick; both 0 if CNTFRQ is not to be used */
	uintptr_t *owner; /* see pmcyc_owner_ */
	const struct pmcyc_perf_page_ *perf_page; /* of the event that runs on this CPU */
	uint64_t perf_lock, perf_index; /* what that page said ... */
	uint64_t perf_base; /* ... and the total that its counter adds to */
	uint64_t epoch; /* see source.h */
	double ns_per_cycle;
	uint64_t untimed_until; /* see pmcyc_timer_read_lately_() */

	uint64_t *rseq_cs; /* see rseq.h; null where rseq does not tell of every switch */
	const volatile uint32_t *perf_lock_word; /* in perf's page; a switch changes it too ... */
	uint32_t perf_lock_seen; /* ... and what it held when the epoch was last checked */
	uint8_t has_rseq;
	uint8_t cpu_is_on; /* the module said that this CPU is on */
	uint8_t shared; /* more than one thread has used the clock */
	uint8_t trapped; /* each read of the counter exits to a hypervisor */
	uint8_t misses_time; /* the counter leaves out the kernel's time, or the host's */
	uint8_t check_overhead; /* the CPU or its speed has changed */
	uint16_t counts;
	int32_t source, device, thread;
	uint32_t generation, perf_events;
	int32_t perf_fds[PMCYC_MAX_PMUS];
	const struct pmcyc_perf_page_ *perf_pages[PMCYC_MAX_PMUS];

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

#endif
