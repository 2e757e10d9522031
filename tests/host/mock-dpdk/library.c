// SPDX-License-Identifier: MIT
/* Stands for builds of DPDK that Debian does not have. RELEASE and NO_CALLBACKS in the environment choose one. */
#include <errno.h>
#include <stdlib.h>

#include "dpdk/api.h"

#define DECLARE(result, name, parameters) result name parameters;
DPDK_FUNCTIONS(DECLARE)

__thread unsigned int per_lcore__lcore_id = 3;
__thread int per_lcore__rte_errno;

static rx_callback *callback;
static void *callback_data;

const char *rte_version(void)
{
	return getenv("RELEASE") ?: "DPDK 24.11.1";
}
int rte_eal_init(int argc, char **argv)
{
	return argv[argc] != NULL;
}
unsigned int rte_get_next_lcore(unsigned int after, int skip_main, int wrap)
{
	return wrap && !skip_main ? after : 128;
}
void rte_eal_mp_wait_lcore(void)
{
}
int rte_eth_dev_start(uint16_t port)
{
	return port;
}

const struct rte_eth_rxtx_callback *rte_eth_add_first_rx_callback(uint16_t port, uint16_t queue,
								  rx_callback *function, void *data)
{
	if (getenv("NO_CALLBACKS") || port || queue) {
		per_lcore__rte_errno = getenv("NO_CALLBACKS") ? ENOTSUP : EINVAL;
		return NULL;
	}
	callback = function;
	return callback_data = data;
}

/* The application. It returns DPDK's errno, which must be untouched. */
int run(void)
{
	if (rte_eal_init(0, (char *[]){ NULL }) || rte_eth_dev_start(0))
		return 99;
	for (int i = 0; callback && i < 1000; i++)
		callback(0, 0, NULL, i % 2 ? 600 : 0, 1000, callback_data);
	return per_lcore__rte_errno;
}
