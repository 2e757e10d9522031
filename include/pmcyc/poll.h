/* SPDX-License-Identifier: MIT */
/*
 * A meter for poll loops, which always show 100% in top: how much of that is
 * work, what a packet costs, and how full the bursts are.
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
 * The clock's thread records. Any thread may summarise or print meanwhile.
 */
#ifndef PMCYC_POLL_H
#define PMCYC_POLL_H

#include <stdio.h>

#include "../pmcyc.h"
#include "histogram.h"
#include "impl/poll_state.h"
#include "types/poll.h"

/* Starts, or starts anew. Do not copy the meter. Call it just before the loop, from the loop's thread. */
PMCYC_API_ void pmcyc_poll_init(struct pmcyc_poll *meter, struct pmcyc_clock *c);

/*
 * Ends one pass of the loop, and charges it with all cycles since the last,
 * the meter's own included. With the module, that is one read and no barrier.
 */
PMCYC_HOT_ void pmcyc_poll_record(struct pmcyc_poll *meter, uint64_t packets);

/* The figures since pmcyc_poll_init(). Cannot fail. */
PMCYC_API_ struct pmcyc_poll_summary pmcyc_poll_summarise(const struct pmcyc_poll *meter);

/* The summary and the burst sizes, for people. Returns 0, or -EIO if writing failed. */
PMCYC_API_ int pmcyc_poll_print(const struct pmcyc_poll *meter, FILE *out);

/* The clock's thread makes these calls, up to pmcyc_poll_queue_resume(). None can fail. */
PMCYC_API_ void pmcyc_poll_loop_init(struct pmcyc_poll_loop *loop, struct pmcyc_clock *c);

/* Adds a queue, once. It must live as long as the loop is used. The ID is the caller's choice. */
PMCYC_API_ void pmcyc_poll_queue_init(struct pmcyc_poll_queue *queue, struct pmcyc_poll_loop *loop,
				      uint64_t id);

/*
 * Call it as soon as a poll returns, before its packets are handled. The cycles from here to
 * the loop's next poll, of any queue, are this poll's. They include the meter's own.
 */
PMCYC_HOT_ void pmcyc_poll_received(struct pmcyc_poll_queue *queue, uint64_t packets);

/*
 * Its usual path alone. Returns 0, and does nothing, if more is to be done or if the thread
 * is not the clock's. So any thread may call it, while the clock is open and its thread lives.
 */
PMCYC_HOT_ int pmcyc_poll_try_received(struct pmcyc_poll_queue *queue, uint64_t packets);

/* After a pause in polling: the time since the last poll, of the loop or of this queue, is left out. */
PMCYC_API_ void pmcyc_poll_loop_resume(struct pmcyc_poll_loop *loop);
PMCYC_API_ void pmcyc_poll_queue_resume(struct pmcyc_poll_queue *queue);

/* Any thread may make the other calls. They never hold up the loop. */
PMCYC_API_ struct pmcyc_poll_loop_summary
pmcyc_poll_loop_summarise(const struct pmcyc_poll_loop *loop);

/* What is known of a gap's cause, by its flags: "switch", "speed" or "work". */
PMCYC_API_ const char *pmcyc_poll_gap_cause(const struct pmcyc_poll_gap *gap);

/* A copy is for the next three calls, which give the figures since the copy "before", or all if that is null. */
PMCYC_API_ void pmcyc_poll_queue_copy(struct pmcyc_poll_queue *copy,
				      const struct pmcyc_poll_queue *queue);
PMCYC_API_ struct pmcyc_poll_summary
pmcyc_poll_queue_summarise(const struct pmcyc_poll_queue *queue,
			   const struct pmcyc_poll_queue *before);

/* Adds the packets in each poll that had any to a histogram. Over 511 count as 511. */
PMCYC_API_ void pmcyc_poll_queue_bursts(const struct pmcyc_poll_queue *queue,
					const struct pmcyc_poll_queue *before,
					struct pmcyc_hist *into);

/* Adds the cycles from each poll of this queue to its next, times "scale". A switch counts as the cycles of its time. */
PMCYC_API_ void pmcyc_poll_queue_intervals(const struct pmcyc_poll_queue *queue,
					   const struct pmcyc_poll_queue *before, double scale,
					   struct pmcyc_hist *into);

/* Each queue and the longest gaps, for people; in the loop's own process. Returns 0, -ENOMEM or -EIO. */
PMCYC_API_ int pmcyc_poll_loop_print(const struct pmcyc_poll_loop *loop, FILE *out);

#if PMCYC_WITH_HOT_
#include "impl/poll_inline.h"
#endif
#if PMCYC_WITH_COLD_
#include "impl/poll_read.h"
#endif

#endif
