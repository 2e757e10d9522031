/* SPDX-License-Identifier: MIT */
/*
 * The usual path of a poll: a short gap, a counter that is read directly, and no context switch.
 *
 * A poll has two steps. One reads the counter, and ends the loop's present gap. The other says
 * which queue a gap is charged to. pmcyc_poll_received() comes before the work that a poll
 * causes and pmcyc_poll_record() after it, so they differ only in the order of the steps.
 */
#ifndef PMCYC_IMPL_POLL_INLINE_H
#define PMCYC_IMPL_POLL_INLINE_H

#include "../histogram.h"
#include "poll_charge.h"

PMCYC_SLOW_PATH_ void pmcyc_poll_end_gap_slowly_(struct pmcyc_poll_queue *queue);

/* Counts a poll's packets, and makes its queue the one that the present gap is charged to. */
PMCYC_INLINE_ void pmcyc_poll_assign_gap_(struct pmcyc_poll_queue *queue, uint64_t packets)
{
	struct pmcyc_poll_counts_ *counts = &queue->counts_;

	if (packets)
		pmcyc_poll_note_packets_(queue, packets);
	else
		pmcyc_poll_note_empty_(queue);
	queue->loop_->charged_ = queue;
	queue->loop_->charged_packets_ = packets;
	if (!packets)
		return;
	if (!PMCYC_LIKELY_(packets < PMCYC_POLL_BURSTS_)) {
		pmcyc_add_(&counts->more_packets, packets - (PMCYC_POLL_BURSTS_ - 1));
		packets = PMCYC_POLL_BURSTS_ - 1;
	}
	pmcyc_add_(&counts->bursts[packets], 1);
}

/*
 * Ends the current gap with a poll of this queue. Returns 0 and does nothing if the poll needs the
 * slow path.
 */
PMCYC_INLINE_ int pmcyc_poll_try_end_gap_(struct pmcyc_poll_queue *queue)
{
	struct pmcyc_poll_loop *loop = queue->loop_;
	const struct pmcyc_clock *c = loop->clock_;
	struct pmcyc_reading_ read;
	uint64_t now;

	if (!PMCYC_LIKELY_(loop->usual_gap_))
		return 0;
	PMCYC_TRY_READ_(PMCYC_READ_COUNT_, &c->reader, read);
	/* A failed read gives 0, and so a gap that is far too long. */
	now = read.cycles;
	if (!PMCYC_LIKELY_(now - loop->last_ < loop->usual_gap_ && now < loop->timer_due_ &&
			   queue->epoch_ == c->switches.epoch))
		return 0;
	pmcyc_poll_charge_(loop, now - loop->last_);
	pmcyc_add_(&queue->counts_.intervals[pmcyc_poll_bucket_(now - queue->last_)], 1);
	queue->last_ = loop->last_ = now;
	return 1;
}

PMCYC_HOT_ int pmcyc_poll_try_received(struct pmcyc_poll_queue *queue, uint64_t packets)
{
	if (!pmcyc_poll_try_end_gap_(queue))
		return 0;
	pmcyc_poll_assign_gap_(queue, packets);
	return 1;
}

PMCYC_HOT_ void pmcyc_poll_received(struct pmcyc_poll_queue *queue, uint64_t packets)
{
	if (!pmcyc_poll_try_end_gap_(queue))
		pmcyc_poll_end_gap_slowly_(queue);
	pmcyc_poll_assign_gap_(queue, packets);
}

PMCYC_HOT_ void pmcyc_poll_record(struct pmcyc_poll *meter, uint64_t packets)
{
	struct pmcyc_poll_queue *queue = &meter->queue_;
	const uint64_t spoiled = queue->counts_.spoiled;

	pmcyc_poll_assign_gap_(queue, packets);
	if (!pmcyc_poll_try_end_gap_(queue))
		pmcyc_poll_end_gap_slowly_(queue);
	if (packets && queue->counts_.spoiled == spoiled)
		pmcyc_hist_record(&meter->bursts, packets);
}

#if PMCYC_WITH_COLD_
#include "poll_slow.h"
#endif

#endif
