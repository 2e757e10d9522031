/* SPDX-License-Identifier: MIT */
/*
 * The memory that pmcyc dpdk shares with the library that it preloads. The library allocates slots
 * and writes to them. pmcyc only reads the memory, and never follows a pointer in it. The library
 * and pmcyc always come from the same build.
 */
#ifndef DPDK_SHARED_H
#define DPDK_SHARED_H

#include <pmcyc/poll.h>

/* The environment variable that gives the library the path of the shared memory. */
#define SHARED_VARIABLE "PMCYC_DPDK"

#define MAX_LCORES 1024
#define MAX_QUEUES 8192 /* a queue counts once for each lcore that polls it */

/*
 * The range of DPDK releases whose source code api.h has been checked against. A release is written
 * as 100 * year + month.
 */
#define OLDEST_DPDK 2111
#define NEWEST_DPDK 2607

/* Bits by which the library reports what has happened in the application. */
enum dpdk_event {
	DPDK_SEEN = 1,
	DPDK_PORT_STARTED = 2,
	DPDK_UNKNOWN_RELEASE = 4,
	DPDK_NO_CALLBACKS = 8,
	DPDK_NO_CLOCK = 16,
	DPDK_NO_ROOM = 32
};

#define NO_LCORE UINT32_MAX

/* In both kinds of slot, "ready" is set after all other fields. */
struct lcore_slot {
	uint32_t ready, lcore, thread, source;
	struct pmcyc_poll_loop loop;
} __attribute__((aligned(128)));

/*
 * The application gets access to a queue slot, with mprotect(), only when the slot is allocated. So
 * a slot must fill whole pages, whatever the page size is.
 */
struct queue_slot {
	struct pmcyc_poll_queue meter;
	uint32_t ready, lcore_slot, port, queue;
} __attribute__((aligned(65536)));

struct dpdk_shared {
	uint32_t events, lcore_count, queue_count; /* the counts can exceed the limits */
	char release[64];
	struct lcore_slot lcores[MAX_LCORES];
	struct queue_slot queues[MAX_QUEUES];
};

/* The ID by which a struct pmcyc_poll_gap identifies its queue. */
static inline uint64_t queue_id(uint32_t port, uint32_t queue)
{
	return (uint64_t)port << 16 | queue;
}

#endif
