/* SPDX-License-Identifier: MIT */
/* What only libpmcyc.so has. */
#ifndef PMCYC_IMPL_FFI_H
#define PMCYC_IMPL_FFI_H

#include <stdlib.h>

#include "../bench.h"
#include "../poll.h"
#include "../timebase.h"

PMCYC_API_ const char *pmcyc_version(void)
{
	return PMCYC_VERSION;
}

PMCYC_API_ struct pmcyc_clock *pmcyc_clock_new(void)
{
	struct pmcyc_clock *c = (struct pmcyc_clock *)malloc(sizeof(*c));

	/* So that it may be closed without having been opened. */
	if (c)
		pmcyc_reset_(c, PMCYC_SOURCE_CLOCK);
	return c;
}

PMCYC_API_ struct pmcyc_events *pmcyc_events_new(void)
{
	return (struct pmcyc_events *)calloc(1, sizeof(struct pmcyc_events));
}

PMCYC_API_ struct pmcyc_bench *pmcyc_bench_new(void)
{
	return (struct pmcyc_bench *)calloc(1, sizeof(struct pmcyc_bench));
}

PMCYC_API_ struct pmcyc_hist *pmcyc_hist_new(void)
{
	return (struct pmcyc_hist *)calloc(1, sizeof(struct pmcyc_hist));
}

PMCYC_API_ struct pmcyc_poll *pmcyc_poll_new(void)
{
	return (struct pmcyc_poll *)calloc(1, sizeof(struct pmcyc_poll));
}

PMCYC_API_ struct pmcyc_poll_loop *pmcyc_poll_loop_new(void)
{
	return (struct pmcyc_poll_loop *)calloc(1, sizeof(struct pmcyc_poll_loop));
}

PMCYC_API_ struct pmcyc_poll_queue *pmcyc_poll_queue_new(void)
{
	return (struct pmcyc_poll_queue *)calloc(1, sizeof(struct pmcyc_poll_queue));
}

PMCYC_API_ struct pmcyc_timebase *pmcyc_timebase_new(void)
{
	return (struct pmcyc_timebase *)calloc(1, sizeof(struct pmcyc_timebase));
}

PMCYC_API_ void pmcyc_delete(void *structure)
{
	free(structure);
}

#endif
