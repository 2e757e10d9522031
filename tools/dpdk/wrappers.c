// SPDX-License-Identifier: MIT
/*
 * Wrappers that intercept the functions that start DPDK and its ports. If anything fails here, the
 * program keeps running without being measured.
 */
#include <dlfcn.h>
#include <pthread.h>

#include "meters.h"

/* This is far above RTE_MAX_ETHPORTS in any usual build of DPDK. */
#define MAX_PORTS 4096

EXPORTED rte_eal_init_type rte_eal_init;
EXPORTED rte_eth_dev_start_type rte_eth_dev_start;

static bool measuring;
static pthread_mutex_t ports_lock = PTHREAD_MUTEX_INITIALIZER;
static struct rx_queue *ports[MAX_PORTS];

static void check_release(void)
{
	const char *release = DPDK(rte_version) ? DPDK(rte_version)() : NULL;
	Dl_info library = { .dli_fname = "" };
	char *point = NULL;
	long number =
		release ? 100 * strtol(release + strcspn(release, "0123456789"), &point, 10) : 0;

	if (!meters_start())
		return;
	number += point && *point == '.' ? strtol(point + 1, NULL, 10) : 0;
	/* DPDK before 21.02 does not export rte_version(), so report its library's name. */
	dladdr(dpdk_symbol("rte_eal_init"), &library);
	snprintf(shared->release, sizeof(shared->release), "%s",
		 release ?: basename(library.dli_fname));
	measuring = number >= OLDEST_DPDK && number <= NEWEST_DPDK;
	tell(DPDK_SEEN | (measuring ? 0 : DPDK_UNKNOWN_RELEASE));
}

/*
 * Adds our callback to each of the port's receive queues that lacks it. It tries one queue number
 * after another, until DPDK reports that there is no such queue.
 */
static void watch_port(uint16_t port)
{
	rte_eth_add_first_rx_callback_type *add_callback = DPDK(rte_eth_add_first_rx_callback);
	int *const dpdk_errno = dpdk_symbol(ERRNO_SYMBOL), saved = *dpdk_errno;
	struct rx_queue **end = &ports[port];
	uint32_t queue = 0;

	pthread_mutex_lock(&ports_lock);
	for (; *end; end = &(*end)->next, queue++)
		restart_queue(*end);
	for (; queue <= UINT16_MAX; end = &(*end)->next, queue++) {
		struct rx_queue *rx = malloc(sizeof(*rx));

		*dpdk_errno = ENOMEM;
		if (rx) {
			*rx = (struct rx_queue){ .port = port, .queue = queue };
			restart_queue(rx);
		}
		if (!rx || !add_callback(port, (uint16_t)queue, on_poll, rx)) {
			free(rx);
			break;
		}
		*end = rx;
	}
	pthread_mutex_unlock(&ports_lock);
	if (*dpdk_errno != EINVAL)
		tell(*dpdk_errno == ENOTSUP ? DPDK_NO_CALLBACKS : DPDK_NO_ROOM);
	*dpdk_errno = saved;
}

/* Opens the clock of every lcore now, while no packets are waiting to be polled. */
static void prepare_lcores(void)
{
	const unsigned int own = *(const unsigned int *)dpdk_symbol(LCORE_ID_SYMBOL);
	rte_get_next_lcore_type *next = DPDK(rte_get_next_lcore);

	/*
	 * Visit each of the other lcores once. rte_get_next_lcore() skips the service cores, which
	 * are already running.
	 */
	for (unsigned int lcore = next(own, 0, 1); lcore != own; lcore = next(lcore, 0, 1))
		DPDK(rte_eal_remote_launch)(prepare_thread, NULL, lcore);
	prepare_thread(NULL);
	DPDK(rte_eal_mp_wait_lcore)();
}

int rte_eal_init(int argc, char **argv)
{
	const int result = DPDK(rte_eal_init) ? DPDK(rte_eal_init)(argc, argv) : -1, saved = errno;
	rte_eth_dev_is_valid_port_type *is_port = DPDK(rte_eth_dev_is_valid_port);

	if (result >= 0 && !shared) {
		check_release();
		if (measuring)
			prepare_lcores();
		/* In a secondary process, the primary process has already started the ports. */
		for (uint16_t port = 0; measuring && is_port && port < MAX_PORTS; port++) {
			if (is_port(port))
				watch_port(port);
		}
	}
	errno = saved;
	return result;
}

int rte_eth_dev_start(uint16_t port)
{
	rte_eth_dev_start_type *start = DPDK(rte_eth_dev_start);

	if (measuring && start && port < MAX_PORTS) {
		tell(DPDK_PORT_STARTED);
		watch_port(port);
	}
	return start ? start(port) : -ENOSYS;
}
