/* SPDX-License-Identifier: MIT */
/*
 * The memory that pmcyc dpdk shares with the library that it preloads. The library takes slots
 * and writes them; pmcyc only reads, and follows no pointer. Both are of one build.
 */
#ifndef DPDK_SHARED_H
#define DPDK_SHARED_H

#include <pmcyc/poll.h>

/* Has the path to open. */
#define SHARED_VARIABLE "PMCYC_DPDK"

#define MAX_LCORES 1024
#define MAX_QUEUES 8192 /* a queue counts once for each lcore that polls it */

/* The releases whose source was read for what api.h says, as 100 * year + month. */
#define OLDEST_DPDK 2111
#define NEWEST_DPDK 2607

/* What the library has met, as bits. */
enum dpdk_event {
	DPDK_SEEN = 1,
	DPDK_PORT_STARTED = 2,
	DPDK_UNKNOWN_RELEASE = 4,
	DPDK_NO_CALLBACKS = 8,
	DPDK_NO_CLOCK = 16,
	DPDK_NO_ROOM = 32
};

#define NO_LCORE UINT32_MAX

/* In each slot, "ready" is set last. */
struct lcore_slot {
	uint32_t ready, lcore, thread, source;
	struct pmcyc_poll_loop loop;
} __attribute__((aligned(128)));

/* Whole pages of any size, as each is opened to the application when it is taken. */
struct queue_slot {
	struct pmcyc_poll_queue meter;
	uint32_t ready, lcore_slot, port, queue;
} __attribute__((aligned(65536)));

struct dpdk_shared {
	uint32_t events, lcore_count, queue_count; /* the counts go on beyond the limits */
	char release[64];
	struct lcore_slot lcores[MAX_LCORES];
	struct queue_slot queues[MAX_QUEUES];
};

/* The ID that a gap names its queue by. */
static inline uint64_t queue_id(uint32_t port, uint32_t queue)
{
	return (uint64_t)port << 16 | queue;
}

#endif
