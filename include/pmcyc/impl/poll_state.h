/* SPDX-License-Identifier: MIT */
/* What a poll loop and its queues hold. */
#ifndef PMCYC_IMPL_POLL_STATE_H
#define PMCYC_IMPL_POLL_STATE_H

#include "../types/histogram.h"
#include "../types/poll.h"
#include "causes.h"
#include "clock_state.h"
#include "shared_words.h"

#define PMCYC_POLL_BUCKETS_ 4096
#define PMCYC_POLL_BURSTS_ 512

/* Every field is a 64-bit word, so that a reader can copy the structure word by word. */
struct pmcyc_poll_counts_ {
	uint64_t empty_cycles, busy_cycles;
	uint64_t more_packets; /* packets that "bursts" omits, from polls too large for it */
	/* These count polls, and their packets, whose cycles are in neither of the sums above. */
	uint64_t spoiled, uncharged_packets;
	uint64_t first_polls; /* polls that have no interval before them */
	uint64_t flags;
	uint64_t bursts[PMCYC_POLL_BURSTS_];
	uint64_t intervals[PMCYC_POLL_BUCKETS_]; /* see pmcyc_poll_bucket_() */
};

struct pmcyc_poll_queue {
	struct pmcyc_poll_loop *loop_;
	struct pmcyc_poll_queue *next_;
	uint64_t id_;
	uint64_t last_; /* the cycles at its last poll */
	/* The epoch of that poll, or PMCYC_NO_EPOCH_ if that poll must not begin an interval. */
	uint64_t epoch_;

	/* See poll_charge.h. */
	struct pmcyc_poll_queue *next_waiting_;
	/* The last batch to which this queue delivered packets, and how many it delivered. */
	uint64_t batch_, waiting_packets_;
	/*
	 * The queue's empty polls since the loop's deliveries_ reached the value in empty_after_.
	 */
	uint64_t empty_polls_, empty_after_;
	/*
	 * After an empty poll, a gap shorter than this is no more than an idle loop takes anyway.
	 */
	uint64_t bare_gap_;

	struct pmcyc_poll_counts_ counts_;
};

/* No clock can have this epoch, because its CPU number would be 65,534. */
#define PMCYC_NO_EPOCH_ (UINT64_C(0xfffe) << 32)

/* A gap is the time from one reading of a loop to its next. */
struct pmcyc_poll_loop {
	struct pmcyc_clock *clock_;
	uint64_t last_; /* the cycles at the last reading */
	/* The queue that the current gap is charged to; null after a pause. */
	struct pmcyc_poll_queue *charged_;
	uint64_t charged_packets_; /* what that queue received */
	/*
	 * In cycles. A poll takes the slow path once its gap reaches usual_gap_, or the counter
	 * reaches timer_due_.
	 */
	uint64_t usual_gap_, timer_due_;

	/* See poll_charge.h. A batch is the packets that wait for the same work. */
	struct pmcyc_poll_queue *waiting_; /* the queues that have delivered to the present batch */
	uint64_t batch_, deliveries_; /* these count the batches, and the polls with packets */
	/*
	 * Since the last packet, idle_ is set if a whole round of polls was empty, and worked_ if a
	 * gap was long enough to be work.
	 */
	uint32_t idle_, worked_;
	uint64_t slow_path_cycles_; /* the most that the meter's slow path is expected to take */
	/*
	 * Set if each gap is a whole pass of the loop, including the work on that pass's packets.
	 */
	uint64_t has_passes_;

	struct pmcyc_poll_queue *queues_;
	uint64_t epoch_; /* of the last reading */
	struct pmcyc_reading_ timed_; /* the last reading that had the timer too */
	uint64_t counted_; /* whether its cycles were counted, and not estimated */
	uint64_t probe_gap_; /* the ticks that must lie between two probes of the speed */
	uint64_t version_; /* odd while the list of the longest gaps changes */
	struct pmcyc_poll_loop_summary summary_;

	/* See poll_gaps.h. */
	struct pmcyc_delays_seen_ delays_;
	/* A suspected pause, which the next stretch may confirm. Its ns is 0 if there is none. */
	struct pmcyc_poll_gap pause_;
	/*
	 * 1 + the number of speed changes as of the last stretch, if that one was steady; otherwise
	 * 0.
	 */
	uint64_t steady_speed_;
};

struct pmcyc_poll {
	struct pmcyc_hist bursts;
	struct pmcyc_poll_loop loop_;
	struct pmcyc_poll_queue queue_;
};

/* The bucket of an interval: six bits of its exponent as a float, then six bits of its fraction. */
PMCYC_INLINE_ size_t pmcyc_poll_bucket_(uint64_t cycles)
{
	const float value = (float)(int64_t)cycles;
	uint32_t bits;

	__builtin_memcpy(&bits, &value, sizeof(bits));
	return bits >> 17 & (PMCYC_POLL_BUCKETS_ - 1);
}

#endif
