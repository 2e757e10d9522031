/* SPDX-License-Identifier: MIT */
/*
 * A meter for poll loops. A poll loop always shows 100% CPU use in top. The meter shows how much of
 * that is real work, what a packet costs, and how many packets each poll receives.
 *
 *	pmcyc_poll_init(&meter, &clock);
 *	for (;;) {
 *		n = receive(packets);
 *		handle(packets, n);
 *		pmcyc_poll_record(&meter, n);
 *	}
 *
 * For several queues on one thread, and for the time between polls, use a struct
 * pmcyc_poll_loop with a struct pmcyc_poll_queue for each queue:
 *
 *	n = receive(q, packets);
 *	pmcyc_poll_received(&queues[q], n);
 *	handle(packets, n);
 *
 * Only the thread that owns the clock records polls. Any thread may summarise or print the figures
 * while it does so.
 */
#ifndef PMCYC_POLL_H
#define PMCYC_POLL_H

#include <stdio.h>

#include "../pmcyc.h"
#include "histogram.h"
#include "impl/poll_state.h"
#include "types/poll.h"

/*
 * Initialises the meter, or resets it. Call this from the loop's thread, just before the loop. The
 * meter must not be copied.
 */
PMCYC_API_ void pmcyc_poll_init(struct pmcyc_poll *meter, struct pmcyc_clock *c);

/*
 * Ends one pass of the loop. The pass is charged with all cycles since the previous pass ended,
 * including the meter's own. With the module, this takes one read of the counter and no barrier.
 */
PMCYC_HOT_ void pmcyc_poll_record(struct pmcyc_poll *meter, uint64_t packets);

/* The figures since pmcyc_poll_init(). Cannot fail. */
PMCYC_API_ struct pmcyc_poll_summary pmcyc_poll_summarise(const struct pmcyc_poll *meter);

/* Prints the summary and the burst sizes as text. Returns 0, or -EIO if writing failed. */
PMCYC_API_ int pmcyc_poll_print(const struct pmcyc_poll *meter, FILE *out);

/*
 * The functions from here to pmcyc_poll_queue_resume() are for the thread that owns the clock. None
 * of them can fail.
 */
PMCYC_API_ void pmcyc_poll_loop_init(struct pmcyc_poll_loop *loop, struct pmcyc_clock *c);

/*
 * Adds a queue to the loop. Add each queue only once, and keep it allocated for as long as the loop
 * is used. The caller may choose any ID.
 */
PMCYC_API_ void pmcyc_poll_queue_init(struct pmcyc_poll_queue *queue, struct pmcyc_poll_loop *loop,
				      uint64_t id);

/*
 * Records a poll. Call this as soon as the poll returns, before handling its packets. The packets
 * may be handled at once, or after further polls. Cycles count as idle only after a whole round of
 * polls has been empty.
 */
PMCYC_HOT_ void pmcyc_poll_received(struct pmcyc_poll_queue *queue, uint64_t packets);

/*
 * The fast path of pmcyc_poll_received() alone. Returns 0 and does nothing if the poll needs the
 * slow path, or if the calling thread does not own the clock. Any thread may therefore call this,
 * as long as the clock is open and the clock's thread has not exited.
 */
PMCYC_HOT_ int pmcyc_poll_try_received(struct pmcyc_poll_queue *queue, uint64_t packets);

/*
 * Call one of these after a pause in polling. The time since the last poll of the loop, or of this
 * one queue, is then left out of the figures.
 */
PMCYC_API_ void pmcyc_poll_loop_resume(struct pmcyc_poll_loop *loop);
PMCYC_API_ void pmcyc_poll_queue_resume(struct pmcyc_poll_queue *queue);

/* Any thread may call the remaining functions. They never block the loop. */
PMCYC_API_ struct pmcyc_poll_loop_summary
pmcyc_poll_loop_summarise(const struct pmcyc_poll_loop *loop);

/* The name of a gap's cause: "work", "interrupt", "task", "asleep", "paused" or "unknown". */
PMCYC_API_ const char *pmcyc_poll_gap_cause(const struct pmcyc_poll_gap *gap);

/*
 * Takes a snapshot of a queue's counts. Given a snapshot as "before", the next three functions
 * report only what has happened since it was taken. If "before" is null, they report everything.
 */
PMCYC_API_ void pmcyc_poll_queue_copy(struct pmcyc_poll_queue *copy,
				      const struct pmcyc_poll_queue *queue);
PMCYC_API_ struct pmcyc_poll_summary
pmcyc_poll_queue_summarise(const struct pmcyc_poll_queue *queue,
			   const struct pmcyc_poll_queue *before);

/*
 * Adds the number of packets in each poll that was not empty to a histogram. A poll with more than
 * 511 packets is recorded as 511.
 */
PMCYC_API_ void pmcyc_poll_queue_bursts(const struct pmcyc_poll_queue *queue,
					const struct pmcyc_poll_queue *before,
					struct pmcyc_hist *into);

/*
 * Adds the cycles between consecutive polls of this queue, multiplied by "scale", to a histogram.
 * If the thread left its CPU between two polls, the time that passed is converted to cycles.
 */
PMCYC_API_ void pmcyc_poll_queue_intervals(const struct pmcyc_poll_queue *queue,
					   const struct pmcyc_poll_queue *before, double scale,
					   struct pmcyc_hist *into);

/*
 * Prints each queue's figures and the longest gaps as text. Call this only in the loop's own
 * process. Returns 0, -ENOMEM or -EIO.
 */
PMCYC_API_ int pmcyc_poll_loop_print(const struct pmcyc_poll_loop *loop, FILE *out);

#if PMCYC_WITH_HOT_
#include "impl/poll_inline.h"
#endif
#if PMCYC_WITH_COLD_
#include "impl/poll_read.h"
#endif

#endif
