/* SPDX-License-Identifier: MIT */
/* The functions that exist only in libpmcyc.so. */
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

	/* Reset the clock, so that it can be closed without having been opened. */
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

PMCYC_API_ void pmcyc_bench_set_run(struct pmcyc_bench *b, void (*run)(void *data), void *data)
{
	b->run = run;
	b->data = data;
}

PMCYC_API_ void pmcyc_bench_set_setup(struct pmcyc_bench *b, void (*setup)(void *data))
{
	b->setup = setup;
}

PMCYC_API_ void pmcyc_bench_set_work(struct pmcyc_bench *b, double bytes, double items)
{
	b->bytes = bytes;
	b->items = items;
}

PMCYC_API_ void pmcyc_bench_set_samples(struct pmcyc_bench *b, size_t samples, uint64_t repetitions)
{
	b->samples = samples;
	b->repetitions = repetitions;
}

PMCYC_API_ void pmcyc_bench_set_warm_up(struct pmcyc_bench *b, double seconds)
{
	b->warm_up_seconds = seconds;
}

PMCYC_API_ void pmcyc_bench_set_events(struct pmcyc_bench *b, const char *events)
{
	b->events = events;
}

PMCYC_API_ void pmcyc_bench_set_level(struct pmcyc_bench *b, double level)
{
	b->level = level;
}

PMCYC_API_ const struct pmcyc_stats *pmcyc_bench_stats_in(const struct pmcyc_bench *b,
							  const char *unit)
{
	const struct pmcyc_bench_result *r = &b->result;

	if (r->error)
		return NULL;
	if (!strcmp(unit, "cycles"))
		return &r->cycles;
	if (!strcmp(unit, "ns"))
		return &r->ns;
	for (const struct pmcyc_bench_event *e = r->events; e < r->events + r->event_count; e++) {
		if (pmcyc_same_event_name(e->name, unit) && !(e->flags & PMCYC_EVENT_NOT_COUNTED))
			return &e->count;
	}
	return NULL;
}

PMCYC_API_ unsigned int pmcyc_bench_flags(const struct pmcyc_bench *b)
{
	return b->result.flags;
}

PMCYC_API_ const struct pmcyc_event *pmcyc_events_at(const struct pmcyc_events *e, size_t index)
{
	return index < e->count ? &e->event[index] : NULL;
}

#endif
