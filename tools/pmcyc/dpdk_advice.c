// SPDX-License-Identifier: MIT
#include "dpdk_advice.h"

#include "cli.h"
#include "lib/base/launch.h"

static void offer_source(const char *reason)
{
	note(reason);
	fputs("These lines in its source give the same figures; see pmcyc/poll.h:\n"
	      "\tpmcyc_open(&clock, 0);  /* on the lcore, before its loop */\n"
	      "\tpmcyc_poll_loop_init(&loop, &clock);\n"
	      "\tpmcyc_poll_queue_init(&queues[i], &loop, i);  /* for each queue */\n"
	      "\tpmcyc_poll_received(&queues[i], count);  /* just after rte_eth_rx_burst() */\n"
	      "\tpmcyc_poll_loop_print(&loop, stdout);  /* from any thread */\n",
	      stderr);
}

void dpdk_check_command(const char *command)
{
	struct error said;

	if (launch_word_size(command))
		fail("%.200s is a %d-bit program, and pmcyc is not", command,
		     launch_word_size(command));
	if (!dpdk_is_static_in(command))
		return;
	set_error(
		&said,
		"%.200s has DPDK linked statically, so its polls cannot be seen from outside; link it with DPDK's shared libraries",
		command);
	offer_source(said.text);
	exit(EXIT_FAILURE);
}

bool dpdk_tell_events(const struct dpdk_reader *reader)
{
	static uint32_t told;
	const uint32_t events = reader->events & ~told;
	struct error said;

	if (events & DPDK_UNKNOWN_RELEASE) {
		set_error(
			&said,
			"the application has %s, and pmcyc works with DPDK %d.%02d to %d.%02d; it runs on, unmeasured",
			reader->release, OLDEST_DPDK / 100, OLDEST_DPDK % 100, NEWEST_DPDK / 100,
			NEWEST_DPDK % 100);
		offer_source(said.text);
	}
	if (events & DPDK_NO_CALLBACKS)
		offer_source(
			"this DPDK was built without RTE_ETHDEV_RXTX_CALLBACKS; the application runs on, unmeasured");
	if (events & DPDK_NO_CLOCK)
		note("an lcore could not open its clock, and is left out; see PMCYC_SOURCE and pmcyc status");
	if (events & DPDK_NO_ROOM) {
		set_error(
			&said,
			"some queues are left out: there is no memory, or there are over %d threads or %d queues",
			MAX_LCORES, MAX_QUEUES);
		note(said.text);
	}
	told |= events;
	return !(told & ~(DPDK_SEEN | DPDK_PORT_STARTED));
}

void dpdk_tell_why_nothing(const struct dpdk_reader *reader)
{
	if (!(reader->events & DPDK_SEEN))
		offer_source(
			"no DPDK was seen: rte_eal_init() failed or was never called, DPDK is linked statically, or sudo dropped LD_PRELOAD; put sudo before pmcyc");
	else if (!(reader->events & DPDK_PORT_STARTED))
		note("no poll was seen: the application started no port");
	else
		offer_source(
			"no poll was seen: the application called no rte_eth_rx_burst(), or was compiled without RTE_ETHDEV_RXTX_CALLBACKS");
}
