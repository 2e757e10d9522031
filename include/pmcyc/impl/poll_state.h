/* SPDX-License-Identifier: MIT */
/* What a poll loop and its queues hold. */
#ifndef PMCYC_IMPL_POLL_STATE_H
#define PMCYC_IMPL_POLL_STATE_H

#include "../types/histogram.h"
#include "../types/poll.h"
#include "clock_state.h"
#include "shared_words.h"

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
	struct pmcyc_poll_loop *loop_;
	struct pmcyc_poll_queue *next_;
	uint64_t id_;
	uint64_t last_; /* the cycles at its last poll */
	uint64_t epoch_; /* of that poll, or PMCYC_NO_EPOCH_ if no interval is to begin there */
	struct pmcyc_poll_counts_ counts_;
};

/* No clock has it, as its CPU would be 65,534. */
#define PMCYC_NO_EPOCH_ (UINT64_C(0xfffe) << 32)

/* A gap is the time from one reading of a loop to its next. */
struct pmcyc_poll_loop {
	struct pmcyc_clock *clock_;
	uint64_t last_; /* the cycles at the last reading */
	struct pmcyc_poll_queue *charged_; /* gets the present gap; null after a pause */
	uint64_t charged_packets_; /* what that queue received */
	uint64_t usual_gap_, timer_due_; /* in cycles; beyond either, a poll takes the slow path */

	struct pmcyc_poll_queue *queues_;
	uint64_t epoch_; /* of the last reading */
	struct pmcyc_reading_ timed_; /* the last reading that had the timer too */
	uint64_t counted_; /* whether its cycles were counted, and not estimated */
	uint64_t probe_gap_; /* the ticks that must lie between two probes of the speed */
	uint64_t version_; /* odd while the list of the longest gaps changes */
	struct pmcyc_poll_loop_summary summary_;
};

struct pmcyc_poll {
	struct pmcyc_hist bursts;
	struct pmcyc_poll_loop loop_;
	struct pmcyc_poll_queue queue_;
};

/* Six bits each of the exponent and the fraction of a float. */
PMCYC_INLINE_ size_t pmcyc_poll_bucket_(uint64_t cycles)
{
	const float value = (float)(int64_t)cycles;
	uint32_t bits;

	__builtin_memcpy(&bits, &value, sizeof(bits));
	return bits >> 17 & (PMCYC_POLL_BUCKETS_ - 1);
}

/* Adds cycles to the queue that the present gap is charged to. */
PMCYC_INLINE_ void pmcyc_poll_charge_(const struct pmcyc_poll_loop *loop, uint64_t cycles)
{
	struct pmcyc_poll_counts_ *counts = &loop->charged_->counts_;

	pmcyc_add_(loop->charged_packets_ ? &counts->busy_cycles : &counts->empty_cycles, cycles);
}

#endif
