// SPDX-License-Identifier: MIT
/*
 * The poll-loop meter in a DPDK loop, on a software port that receives what it sends.
 *
 *   cc -O2 -Iinclude dpdk-poll.c $(pkg-config --cflags --libs libdpdk)
 *   ./a.out --no-huge --no-pci --no-shconf --no-telemetry -m 32 -l 0 --vdev net_ring0
 */
#include <pmcyc/poll.h>
#include <rte_cycles.h>
#include <rte_eal.h>
#include <rte_ethdev.h>

#define PORT 0
#define BURST 32
#define POLLS 20000

static struct rte_mempool *start_port(void)
{
	struct rte_mempool *pool =
		rte_pktmbuf_pool_create("packets", 1023, 0, 0, 256, SOCKET_ID_ANY);
	const struct rte_eth_conf conf = { 0 };

	if (!pool || rte_eth_dev_configure(PORT, 1, 1, &conf) ||
	    rte_eth_rx_queue_setup(PORT, 0, 512, 0, NULL, pool) ||
	    rte_eth_tx_queue_setup(PORT, 0, 512, 0, NULL) || rte_eth_dev_start(PORT))
		rte_exit(1, "cannot start the port; is --vdev net_ring0 given?\n");
	return pool;
}

/* Stands in for the wire. */
static void send_some(struct rte_mempool *pool, uint16_t count)
{
	struct rte_mbuf *packets[BURST];
	uint16_t sent;

	if (rte_pktmbuf_alloc_bulk(pool, packets, count))
		return;
	sent = rte_eth_tx_burst(PORT, 0, packets, count);
	rte_pktmbuf_free_bulk(packets + sent, count - sent);
}

int main(int argc, char **argv)
{
	static struct pmcyc_poll meter;
	struct rte_mempool *pool;
	struct pmcyc_clock c;

	if (rte_eal_init(argc, argv) < 0)
		rte_exit(1, "cannot start the EAL\n");
	pool = start_port();
	/* On the lcore that polls, after the EAL has pinned it. */
	if (pmcyc_open(&c, 0))
		rte_exit(1, "cannot open a clock\n");

	pmcyc_poll_init(&meter, &c);
	for (uint32_t i = 0; i < POLLS; i++) {
		struct rte_mbuf *packets[BURST];
		uint16_t count;

		if (i % 10 == 0)
			send_some(pool, (uint16_t)(1 + i / 10 % BURST));
		count = rte_eth_rx_burst(PORT, 0, packets, BURST);
		rte_pktmbuf_free_bulk(packets, count);
		pmcyc_poll_record(&meter, count);
	}
	printf("source: %s\n", pmcyc_source_name(&c));
	/* They differ unless DPDK itself was built to use the PMU. */
	printf("rte_get_tsc_hz: %" PRIu64 ", pmcyc_hz: %" PRIu64 "\n", rte_get_tsc_hz(),
	       pmcyc_hz(&c));
	pmcyc_poll_print(&meter, stdout);

	pmcyc_close(&c);
	rte_eth_dev_stop(PORT);
	return rte_eal_cleanup() != 0;
}
