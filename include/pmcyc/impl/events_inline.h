/* SPDX-License-Identifier: MIT */
/* The two ends of a region. They are inlined so that a barrier is next to the user's work. */
#ifndef PMCYC_IMPL_EVENTS_INLINE_H
#define PMCYC_IMPL_EVENTS_INLINE_H

#include "../raw.h"
#include "../types/events.h"

PMCYC_SLOW_PATH_ void pmcyc_events_check_overhead_(struct pmcyc_events *e);
PMCYC_SLOW_PATH_ void pmcyc_events_read_first_(struct pmcyc_events *e);
PMCYC_SLOW_PATH_ void pmcyc_events_read_last_(struct pmcyc_events *e);

PMCYC_HOT_ void pmcyc_events_begin(struct pmcyc_events *e)
{
	pmcyc_events_check_overhead_(e);
	pmcyc_events_read_first_(e);
	pmcyc_barrier_();
}

PMCYC_HOT_ void pmcyc_events_end(struct pmcyc_events *e)
{
	pmcyc_barrier_();
	pmcyc_events_read_last_(e);
}

#if PMCYC_WITH_COLD_
#include "events.h"
#endif

#endif
