/* SPDX-License-Identifier: MIT */
/*
 * Whether a gap between two polls was work or idle time, and which queues the work was for.
 *
 * A loop may poll all its queues first, or poll until they are empty, and only then work. So the
 * gap after an empty poll is idle only once a whole round has come up empty since the last packet,
 * which shows when a queue is found empty for the second time.
 */
#ifndef PMCYC_IMPL_POLL_CHARGE_H
#define PMCYC_IMPL_POLL_CHARGE_H

#include "poll_state.h"

/*
 * A gap of fewer cycles may contain nothing but the next poll, so the packets may not have been
 * handled yet.
 */
#define PMCYC_POLL_SHORT_GAP_ 1000

/*
 * While packets may still be waiting for their work, the loop counts as idle only after more than
 * this many empty polls of one queue.
 */
#define PMCYC_POLL_PATIENCE_ 8

/* Notes that a poll had packets, which now wait for their work. */
PMCYC_INLINE_ void pmcyc_poll_note_packets_(struct pmcyc_poll_queue *queue, uint64_t packets)
{
	struct pmcyc_poll_loop *loop = queue->loop_;

	if (loop->worked_ | loop->idle_) {
		loop->waiting_ = NULL;
		loop->batch_++;
	}
	if (queue->batch_ != loop->batch_) {
		queue->batch_ = loop->batch_;
		queue->next_waiting_ = loop->waiting_;
		queue->waiting_packets_ = 0;
		loop->waiting_ = queue;
	}
	/*
	 * Consecutive polls of one queue drain it, so their packets add up. If the queue is polled
	 * again in a later round, its earlier packets have been handled by then.
	 */
	queue->waiting_packets_ = packets + (loop->charged_ == queue ? queue->waiting_packets_ : 0);
	loop->worked_ = loop->idle_ = 0;
	loop->deliveries_++;
}

PMCYC_INLINE_ void pmcyc_poll_note_empty_(struct pmcyc_poll_queue *queue)
{
	struct pmcyc_poll_loop *loop = queue->loop_;

	if (loop->idle_)
		return;
	queue->empty_polls_ =
		queue->empty_after_ == loop->deliveries_ ? queue->empty_polls_ + 1 : 1;
	queue->empty_after_ = loop->deliveries_;
	loop->idle_ = loop->has_passes_ ||
		      queue->empty_polls_ > (loop->worked_ ? 1U : PMCYC_POLL_PATIENCE_);
}

/* Divides the cycles of some work among the waiting queues, in proportion to their packets. */
PMCYC_INLINE_ void pmcyc_poll_share_(struct pmcyc_poll_queue *queue, uint64_t cycles)
{
	uint64_t packets = 0;

	for (const struct pmcyc_poll_queue *q = queue; q; q = q->next_waiting_)
		packets += q->waiting_packets_;
	/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a loop that is not idle has had a packet */
	for (; queue->next_waiting_; queue = queue->next_waiting_) {
		const uint64_t part = cycles / packets * queue->waiting_packets_;

		pmcyc_add_(&queue->counts_.busy_cycles, part);
		cycles -= part;
		packets -= queue->waiting_packets_;
	}
	pmcyc_add_(&queue->counts_.busy_cycles, cycles);
}

/* Charges the gap that has just ended. */
PMCYC_INLINE_ void pmcyc_poll_charge_(struct pmcyc_poll_loop *loop, uint64_t cycles)
{
	struct pmcyc_poll_queue *queue = loop->charged_;
	/* If the gap began on the meter's slow path, it includes the rest of that path. */
	const uint64_t own_cycles =
		loop->last_ == loop->timed_.cycles ? loop->slow_path_cycles_ : 0;
	const int is_short = cycles < PMCYC_POLL_SHORT_GAP_ + own_cycles;

	if (loop->idle_) {
		if (cycles < PMCYC_POLL_SHORT_GAP_)
			queue->bare_gap_ = cycles + cycles / 4 + 64;
		pmcyc_add_(&queue->counts_.empty_cycles, cycles);
	} else if (!loop->charged_packets_ && cycles < queue->bare_gap_) {
		pmcyc_add_(&queue->counts_.empty_cycles, cycles);
	} else if (loop->charged_packets_ && is_short) {
		pmcyc_add_(&queue->counts_.busy_cycles, cycles);
	} else {
		pmcyc_poll_share_(loop->waiting_, cycles);
		loop->worked_ |= (uint32_t)!is_short;
	}
}

#endif
