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
 * The clock's thread records. Any thread may summarise or print meanwhile.
 */
#ifndef PMCYC_POLL_H
#define PMCYC_POLL_H

#include <stdio.h>

#include "../pmcyc.h"
#include "histogram.h"

struct pmcyc_poll {
	/* Packets in each poll that had any. It may be read; the rest is private. */
	struct pmcyc_hist bursts;

	struct pmcyc_clock *clock_;
	struct pmcyc_mark last_;
	uint64_t empty_polls_, empty_cycles_, busy_cycles_, spoiled_, reserved_[8];
};

/* Spoiled polls are in no other figure. A quotient with nothing to divide by is 0. */
struct pmcyc_poll_summary {
	uint64_t polls, empty_polls, packets;
	uint64_t cycles, empty_cycles;
	uint64_t spoiled; /* polls that migrated, slept, were preempted or lost the counter */
	double empty_share; /* of the cycles, from 0 to 1 */
	double cycles_per_packet; /* in the polls that had packets */
	unsigned int flags; /* PMCYC_ESTIMATED or 0 */
	unsigned int reserved_[9];
};

/* Starts, or starts anew. Call it just before the loop, from the loop's thread. */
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

#if PMCYC_WITH_HOT_
#include "impl/poll_inline.h"
#endif
#if PMCYC_WITH_COLD_
#include "impl/poll.h"
#endif

#endif
