// SPDX-License-Identifier: MIT
/*
 * A DPDK application with known costs, and with nothing of pmcyc in it: dpdk-loop EAL-OPTION... -- SCENARIO.
 * Port 0 always has 8 packets, which it sends back to itself. Port 1 has none, unless a scenario says so.
 */
#include <pthread.h>
#include <rte_eal.h>
#include <rte_ethdev.h>

#include "support.h"

#define BURST 8
#define PER_PACKET 10000 /* cycles */
#define PER_EMPTY_POLL 20000 /* more work on the same packets, after the poll of port 1 */

static struct rte_mempool *pool;

static void set_up_ports(void)
{
	const struct rte_eth_conf conf = { 0 };
	struct rte_mbuf *packets[BURST];

	pool = rte_pktmbuf_pool_create("packets", 255, 0, 0, 256, SOCKET_ID_ANY);
	for (uint16_t port = 0; port < 2; port++)
		require(pool && !rte_eth_dev_configure(port, 1, 1, &conf) &&
			!rte_eth_rx_queue_setup(port, 0, 64, 0, NULL, pool) &&
			!rte_eth_tx_queue_setup(port, 0, 64, 0, NULL) && !rte_eth_dev_start(port));
	require(!rte_pktmbuf_alloc_bulk(pool, packets, BURST));
	require(rte_eth_tx_burst(0, 0, packets, BURST) == BURST);
}

static void poll_port(uint16_t port)
{
	struct rte_mbuf *packets[32];
	const uint16_t count = rte_eth_rx_burst(port, 0, packets, 32);

	require(count == (port ? 0 : BURST));
	spin((count ? count * PER_PACKET : PER_EMPTY_POLL) / 2);
	rte_eth_tx_burst(port, 0, packets, count);
}

static void rounds(long count)
{
	while (count--) {
		poll_port(0);
		poll_port(1);
	}
}

/* steady ROUNDS */
static void steady(char **args)
{
	rounds(number(args[0]));
}

static struct rte_mbuf *held[64];
static uint16_t held_count;

static uint16_t receive(uint16_t port, uint16_t room)
{
	const uint16_t count = rte_eth_rx_burst(port, 0, held + held_count, room);

	held_count += count;
	return count;
}

/* Twice the usual cost, so that receiving and sending are under 1% of it. */
static void work(uint64_t packets)
{
	if (packets)
		spin(packets * PER_PACKET);
}

/* Works on each burst at once. A packet of port 1 costs three times as much. */
static void plain_round(void)
{
	work((uint64_t)receive(0, 32));
	work((uint64_t)receive(1, 32) * 3);
}

static void gathering_round(void)
{
	receive(0, 32);
	receive(1, 32);
	work(held_count);
}

static void draining_round(void)
{
	for (uint16_t port = 0; port < 2; port++) {
		while (receive(port, 4))
			;
	}
	work(held_count);
}

/* Goes on until a whole round is empty, and only then works. */
static void exhausting_round(void)
{
	while (receive(0, 32) + receive(1, 32))
		;
	work(held_count);
}

/* shape NAME PACKETS-OF-PORT-1 IDLE-ROUNDS: prints the share of its time outside the idle rounds. */
static void shape(char **args)
{
	void (*const round)(void) = !strcmp(args[0], "plain")  ? plain_round :
				    !strcmp(args[0], "gather") ? gathering_round :
				    !strcmp(args[0], "drain")  ? draining_round :
								 exhausting_round;
	const uint16_t others = number(args[1]);
	const long idle_rounds = number(args[2]);
	uint64_t start, idle_ticks = 0;

	require(!others || !rte_pktmbuf_alloc_bulk(pool, held, others));
	rte_eth_tx_burst(1, 0, held, others);
	keep_the_cpu();
	start = rte_get_tsc_cycles();
	for (int i = 0; i < 400; i++) {
		round();
		require(held_count == BURST + others);
		held_count = 0;
		idle_ticks -= rte_get_tsc_cycles();
		for (long idle = 0; idle < idle_rounds; idle++)
			round();
		idle_ticks += rte_get_tsc_cycles();
		rte_eth_tx_burst(0, 0, held, BURST);
		rte_eth_tx_burst(1, 0, held + BURST, others);
	}
	printf("%f\n", 1 - (double)idle_ticks / (double)(rte_get_tsc_cycles() - start));
}

/* 3 million cycles of work after packets, and a sleep of 20 ms after an empty poll. */
static void gaps(char **args)
{
	(void)args;
	keep_the_cpu();
	rounds(100);
	poll_port(0);
	spin(1500000 - BURST * PER_PACKET / 2);
	rounds(100);
	usleep(20000);
	rounds(100);
}

/* On the model: after a sleep, a long poll in which the core speeds up. Exits with 9 if it left its CPU. */
static void ramp(char **args)
{
	long before;

	(void)args;
	keep_the_cpu();
	let_the_core_slow_down();
	before = context_switches();
	rounds(20);
	let_the_core_speed_up();
	rounds(20);
	if (context_switches() != before)
		exit(9);
}

static uint16_t count_poll(uint16_t port, uint16_t queue, struct rte_mbuf **packets, uint16_t count,
			   uint16_t room, void *polls)
{
	(void)port, (void)queue, (void)packets, (void)room;
	++*(int *)polls;
	return count;
}

static void *poll_as_another_lcore(void *unused)
{
	require(!rte_thread_register());
	for (int i = 0; i < 50; i++)
		poll_port(0);
	return unused;
}

/* Port 0 stops for 200 ms, and later goes to another thread and back. It has a callback of the program's too. */
static void changes(char **args)
{
	pthread_t thread;
	int polls = 0;

	(void)args;
	require(rte_eth_add_first_rx_callback(0, 0, count_poll, &polls));
	rounds(100);
	require(!rte_eth_dev_stop(0));
	spin(100000000);
	require(!rte_eth_dev_start(0));
	rounds(100);
	require(!pthread_create(&thread, NULL, poll_as_another_lcore, NULL) &&
		!pthread_join(thread, NULL));
	rounds(100);
	printf("%d\n", polls);
}

static uint16_t do_nothing(uint16_t port, uint16_t queue, struct rte_mbuf **packets, uint16_t count,
			   uint16_t room, void *data)
{
	(void)port, (void)queue, (void)packets, (void)room, (void)data;
	return count;
}

/* cost [callback]: the ns of an empty poll, and of one with packets. */
static void cost(char **args)
{
	for (int port = 1; port >= 0; port--) {
		double least = 1e9;

		require(!args[0] || rte_eth_add_rx_callback(port, 0, do_nothing, NULL));
		for (int round = 0; round < 15; round++) {
			const uint64_t start = rte_get_tsc_cycles();
			struct rte_mbuf *packets[32];

			for (int i = 0; i < 4000; i++)
				rte_eth_tx_burst(port, 0, packets,
						 rte_eth_rx_burst(port, 0, packets, 32));
			least = RTE_MIN(least, (double)(rte_get_tsc_cycles() - start) * 1e9 /
						       (double)rte_get_tsc_hz() / 4000);
		}
		printf("%.1f\n", least);
	}
}

int main(int argc, char **argv)
{
	static const struct scenario list[] = {
		{ "steady", steady },	{ "shape", shape }, { "gaps", gaps }, { "ramp", ramp },
		{ "changes", changes }, { "cost", cost },   { NULL, NULL },
	};
	const int taken = rte_eal_init(argc, argv);

	require(taken >= 0);
	set_up_ports();
	return run_scenario(list, argv + taken);
}
