/* SPDX-License-Identifier: MIT */
/*
 * Measures polling. Each thread that polls gets a struct pmcyc_poll_loop, and a meter for each
 * queue that it polls.
 */
#ifndef DPDK_METERS_H
#define DPDK_METERS_H

#include <stdbool.h>

#include "api.h"
#include "shared.h"

/*
 * One receive queue of a port. It is never freed, because DPDK keeps the callback that points to
 * it.
 */
struct rx_queue {
	/*
	 * The meter of the thread that polled this queue last, or a placeholder that sends every
	 * poll to the slow path.
	 */
	struct pmcyc_poll_queue *meter;
	struct rx_queue *next;
	uint32_t port, queue, starts; /* "starts" counts how often the port was started */
};

/* Null until meters_start() has succeeded. */
extern struct dpdk_shared *shared;

/*
 * Maps the shared memory. Returns false if that fails, as when the program is not running under
 * pmcyc dpdk.
 */
bool meters_start(void);

void tell(enum dpdk_event event);

/*
 * Opens the calling thread's clock, which takes a millisecond or two. A thread that has not called
 * this function pays that time in its first poll.
 */
int prepare_thread(void *unused);

/* Marks the queue as restarted, so that the pause before its next poll is not measured. */
void restart_queue(struct rx_queue *rx);

rx_callback on_poll;

#endif
