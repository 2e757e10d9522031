/* SPDX-License-Identifier: MIT */
/* A poll loop for each thread that polls, and a meter for each queue that it polls. */
#ifndef DPDK_METERS_H
#define DPDK_METERS_H

#include <stdbool.h>

#include "api.h"
#include "shared.h"

/* One receive queue of a port. It is never freed, as DPDK never forgets a callback. */
struct rx_queue {
	struct pmcyc_poll_queue
		*meter; /* of the thread that polled it last, or one that takes no poll */
	struct rx_queue *next;
	uint32_t port, queue, starts; /* how often its port was started */
};

/* Null until meters_start() has succeeded. */
extern struct dpdk_shared *shared;

/* Maps the memory. False if pmcyc dpdk is not there. */
bool meters_start(void);

void tell(enum dpdk_event event);

/* Opens this thread's clock, which takes a millisecond or two. Otherwise its first poll does. */
int prepare_thread(void *unused);

/* The next poll is the first after a pause. */
void restart_queue(struct rx_queue *rx);

rx_callback on_poll;

#endif
