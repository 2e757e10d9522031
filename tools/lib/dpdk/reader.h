/* SPDX-License-Identifier: MIT */
/* The figures of a DPDK application, from the memory that it shares. Reading does not hold it up. */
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

/* Each share is of the time in which it polled, and NaN if it did not. */
struct lcore_figures {
	double load, switched_share, hz;
	bool speed_changed;
};

/* A thread that has polled. */
struct dpdk_lcore {
	uint32_t lcore, thread;
	enum pmcyc_source source;
	struct pmcyc_poll_loop_summary now;
	struct lcore_figures in[PERIODS];
	ARRAY(struct dpdk_queue *) queues; /* by port and queue */
	const struct lcore_slot *slot;
};

/* Zero it first. */
struct dpdk_reader {
	ARRAY(struct dpdk_lcore) lcores; /* by number */
	uint32_t events;
	char release[sizeof(((struct dpdk_shared *)0)->release)];
	const struct dpdk_shared *shared;
	bool known[MAX_QUEUES];
};

/* Makes the memory, and names it in the environment. */
bool dpdk_open(struct dpdk_reader *reader, struct error *error);

/* Ends an interval. Without memory, a new queue is left for the next. */
void dpdk_read(struct dpdk_reader *reader);

void dpdk_close(struct dpdk_reader *reader);

/* Whether the command's file has DPDK linked into it, where no library can get in front of it. */
bool dpdk_is_static_in(const char *command);

#endif
