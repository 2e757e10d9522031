/* SPDX-License-Identifier: MIT */
/* The types and constants of poll.h. */
#ifndef PMCYC_TYPES_POLL_H
#define PMCYC_TYPES_POLL_H

#include <stdint.h>

/*
 * Spoiled polls are in no other figure, except that a queue counts them and their
 * packets. A quotient with nothing to divide by is 0.
 */
struct pmcyc_poll_summary {
	uint64_t polls, empty_polls, packets;
	uint64_t cycles, empty_cycles;
	uint64_t spoiled; /* polls that migrated, slept, were preempted or lost the counter */
	double empty_share; /* of the cycles, from 0 to 1 */
	double cycles_per_packet; /* in the polls that had packets */
	unsigned int flags; /* PMCYC_ESTIMATED or 0 */
	unsigned int reserved_[9];
};

#define PMCYC_POLL_GAPS 10

/* From one poll of a loop to its next, of any queue. */
struct pmcyc_poll_gap {
	uint64_t start_ns; /* as from pmcyc_now_ns() */
	uint64_t ns;
	uint64_t queue,
		packets; /* of the poll that began it: the queue's ID, and what it received */
	uint64_t flags; /* a span's; with none, it was the program's own work or an interrupt */
	uint64_t reserved_[3];
};

/* All since pmcyc_poll_loop_init(). */
struct pmcyc_poll_loop_summary {
	uint64_t cycles,
		ns; /* while the thread stayed on its CPU; they lag by up to 65,536 cycles */
	uint64_t switched_ns; /* in gaps in which it did not */
	uint64_t hz, speed_changes; /* the CPU's rate, and how often that changed by over 2% */
	uint64_t cpu; /* where it runs */
	uint64_t flags; /* PMCYC_ESTIMATED or 0 */
	uint64_t gap_count;
	struct pmcyc_poll_gap gaps[PMCYC_POLL_GAPS]; /* the longest, longest first */
	uint64_t reserved_[8];
};

/* All of both is private. Another process may read them too, from shared memory. */
struct pmcyc_poll_loop;
struct pmcyc_poll_queue;

/*
 * A loop with one queue. Only its field "bursts" is public: a struct pmcyc_hist of the
 * packets in each poll that had any.
 */
struct pmcyc_poll;

#endif
