/* SPDX-License-Identifier: MIT */
/* What a poll loop and its queues hold. */
#ifndef PMCYC_IMPL_POLL_LOOP_STATE_H
#define PMCYC_IMPL_POLL_LOOP_STATE_H

#define PMCYC_POLL_BUCKETS_ 4096
#define PMCYC_POLL_BURSTS_ 512

/* Only words, so that a reader can copy it word by word. */
struct pmcyc_poll_counts_ {
	uint64_t empty_cycles, busy_cycles;
	uint64_t more_packets; /* beyond what the bursts add up to */
	uint64_t spoiled, uncharged_packets; /* of polls whose cycles are in neither sum */
	uint64_t first_polls; /* those with no interval before them */
	uint64_t flags;
	uint64_t bursts[PMCYC_POLL_BURSTS_];
	uint64_t intervals[PMCYC_POLL_BUCKETS_]; /* see pmcyc_poll_bucket_() */
};

struct pmcyc_poll_queue {
	/* The usual path loads these in pairs, and knows their places. */
	struct pmcyc_poll_loop *loop_;
	struct pmcyc_clock *clock_;
	uint64_t last_,
		epoch_; /* of its last poll; the epoch is PMCYC_NO_EPOCH_ if that is not to be used */

	uint64_t last_packets_, id_;
	struct pmcyc_poll_queue *next_;
	uint64_t reserved_[8];
	struct pmcyc_poll_counts_ counts_;
};

/* No clock has it, as its CPU would be 65,534. */
#define PMCYC_NO_EPOCH_ (UINT64_C(0xfffe) << 32)

struct pmcyc_poll_loop {
	/* The same holds for these. */
	uint64_t last_; /* the cycles at the last poll */
	uint64_t *charged_; /* the sum that gets the cycles since then; null after a pause */
	uint64_t usual_gap_, timer_due_; /* beyond either, a poll takes the slow path */

	struct pmcyc_clock *clock_;
	struct pmcyc_poll_queue *queues_;
	uint64_t epoch_;
	struct pmcyc_reading_ timed_; /* the last poll that read the timer too */
	uint64_t counted_; /* whether its cycles were counted, and not estimated */
	uint64_t reserved_[8];
	uint64_t version_; /* odd while the gaps change */
	struct pmcyc_poll_loop_summary summary_;
};

#endif
