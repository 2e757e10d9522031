/* SPDX-License-Identifier: MIT */
/* The types and constants of poll.h. */
#ifndef PMCYC_TYPES_POLL_H
#define PMCYC_TYPES_POLL_H

#include <stdint.h>

#include "../uapi.h"

/*
 * The totals of a meter or of a queue. Spoiled polls are left out of every figure except "spoiled",
 * with one exception: a queue's summary includes them in its counts of polls and packets. A ratio
 * whose divisor is 0 is reported as 0.
 */
struct pmcyc_poll_summary {
	uint64_t polls, empty_polls, packets;
	/* All cycles charged to the meter or queue, and how many of those were idle. */
	uint64_t cycles, empty_cycles;
	uint64_t spoiled; /* polls that migrated, slept, were preempted or lost the counter */
	double empty_share; /* the fraction of the cycles that were idle, from 0 to 1 */
	double cycles_per_packet; /* the cycles that were not idle, divided by the packets */
	unsigned int flags; /* PMCYC_ESTIMATED or 0 */
	unsigned int reserved_[9];
};

#define PMCYC_POLL_GAPS 10

/* A gap: the time from one poll of a loop to the loop's next poll, of any of its queues. */
struct pmcyc_poll_gap {
	uint64_t start_ns; /* as from pmcyc_now_ns() */
	uint64_t ns;
	/* The queue's ID and the number of packets received, for the poll that began the gap. */
	uint64_t queue, packets;
	uint64_t flags; /* the same flags as a span has */
	uint32_t cause; /* the enum pmcyc_cause that accounts for most time in the gap */
	float share; /* the fraction of the gap that has this cause, from 0 to 1 */
	/*
	 * The name of the interrupt or task that is the cause, truncated to fit; empty for other
	 * causes.
	 */
	char name[16];
};

/* The totals of a loop since pmcyc_poll_loop_init(). */
struct pmcyc_poll_loop_summary {
	/*
	 * The cycles and the time during which the thread stayed on its CPU. Both totals can be up
	 * to 65,536 cycles out of date.
	 */
	uint64_t cycles, ns;
	uint64_t switched_ns; /* the total time of the gaps in which the thread left its CPU */
	/* The CPU's cycles per second, and how often that rate changed by more than 2%. */
	uint64_t hz, speed_changes;
	uint64_t cpu; /* the CPU that the loop runs on */
	uint64_t flags; /* PMCYC_ESTIMATED or 0 */
	uint64_t gap_count;
	struct pmcyc_poll_gap gaps[PMCYC_POLL_GAPS]; /* the longest gaps, longest first */
	uint64_t reserved_[8];
};

/*
 * All fields of these two structures are private. If the structures are in shared memory, another
 * process may read them too.
 */
struct pmcyc_poll_loop;
struct pmcyc_poll_queue;

/*
 * A meter for a loop with one queue. Its only public field is "bursts", a struct pmcyc_hist of the
 * number of packets in each poll that was not empty.
 */
struct pmcyc_poll;

#endif
