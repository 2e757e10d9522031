/* SPDX-License-Identifier: MIT */
/* Reads a DPDK application's figures from the shared memory. It never blocks the application. */
#ifndef DPDK_READER_H
#define DPDK_READER_H

#include "dpdk/shared.h"
#include "lib/base/array.h"
#include "lib/base/error.h"

enum period {
	LAST_INTERVAL,
	WHOLE_RUN,
	PERIODS
};

struct queue_figures {
	struct pmcyc_poll_summary summary;
	struct pmcyc_hist bursts, intervals_ps;
};

struct dpdk_queue {
	uint32_t port, queue;
	struct queue_figures in[PERIODS];
	const struct queue_slot *slot;
	struct pmcyc_poll_queue before;
};

/*
 * "load" and "switched_share" are shares of the time in which the lcore was polling. They are NaN
 * if it did not poll.
 */
struct lcore_figures {
	double load, switched_share, hz, cycles_per_packet;
	bool speed_changed;
};

/* A thread that has polled. */
struct dpdk_lcore {
	uint32_t lcore, thread;
	enum pmcyc_source source;
	struct pmcyc_poll_loop_summary now;
	struct lcore_figures in[PERIODS];
	ARRAY(struct dpdk_queue *) queues; /* sorted by port and queue */
	const struct lcore_slot *slot;
};

/* Zero it first. */
struct dpdk_reader {
	ARRAY(struct dpdk_lcore) lcores; /* sorted by lcore number */
	uint32_t events;
	char release[sizeof(((struct dpdk_shared *)0)->release)];
	const struct dpdk_shared *shared;
	bool known[MAX_QUEUES];
};

/* Creates the shared memory, and puts its path in the environment for the application. */
bool dpdk_open(struct dpdk_reader *reader, struct error *error);

/*
 * Ends an interval and updates the figures. If there is no memory to add a new queue, the next call
 * tries again.
 */
void dpdk_read(struct dpdk_reader *reader);

void dpdk_close(struct dpdk_reader *reader);

/*
 * Whether DPDK is linked statically into the command's file, in which case a preloaded library
 * cannot intercept its functions.
 */
bool dpdk_is_static_in(const char *command);

#endif
