/* SPDX-License-Identifier: MIT */
/*
 * Our own declarations of the parts of DPDK that we use, so that pmcyc builds without DPDK.
 * tests/host/layouts/dpdk.c checks them against DPDK's real headers.
 */
#ifndef DPDK_API_H
#define DPDK_API_H

#include <stdint.h>

struct rte_mbuf;
struct rte_eth_rxtx_callback;

typedef uint16_t rx_callback(uint16_t port, uint16_t queue, struct rte_mbuf **packets,
			     uint16_t count, uint16_t room, void *data);

/*
 * The layout of DPDK's struct rte_eth_rxtx_callback. Debian's packages lack the header that defines
 * it.
 */
struct callback_entry {
	const struct callback_entry *next;
	rx_callback *function;
	void *data;
};

/* The DPDK functions that we use: the result type, DPDK's name, and the parameters of each. */
/* clang-format off */
#define DPDK_FUNCTIONS(each)                                                                        \
	each(const char *, rte_version, (void))                                                     \
	each(int, rte_eal_init, (int argc, char **argv))                                            \
	each(unsigned int, rte_get_next_lcore, (unsigned int after, int skip_main, int wrap))       \
	each(int, rte_eal_remote_launch, (int (*function)(void *), void *data, unsigned int lcore)) \
	each(void, rte_eal_mp_wait_lcore, (void))                                                   \
	each(int, rte_eth_dev_start, (uint16_t port))                                               \
	each(int, rte_eth_dev_is_valid_port, (uint16_t port))                                       \
	each(const struct rte_eth_rxtx_callback *, rte_eth_add_first_rx_callback,                   \
	     (uint16_t port, uint16_t queue, rx_callback *function, void *data))                    \
	each(uint16_t, rte_eth_call_rx_callbacks,                                                   \
	     (uint16_t port, uint16_t queue, struct rte_mbuf **packets, uint16_t count,             \
	      uint16_t room, void *first))
/* clang-format on */

#define EXPORTED __attribute__((visibility("default")))

/* DPDK's thread-local variables: the lcore ID, an unsigned int, and rte_errno, an int. */
#define LCORE_ID_SYMBOL "per_lcore__lcore_id"
#define ERRNO_SYMBOL "per_lcore__rte_errno"

/*
 * Returns the address of a DPDK symbol, or null if none of the program's libraries defines it. For
 * a thread-local variable, it returns the calling thread's copy.
 */
void *dpdk_symbol(const char *name);

#define DPDK_TYPE(result, name, parameters) typedef result name##_type parameters;
DPDK_FUNCTIONS(DPDK_TYPE)

#define DPDK(name) ((name##_type *)dpdk_symbol(#name))

#endif
