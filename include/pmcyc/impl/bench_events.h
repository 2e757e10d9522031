/* SPDX-License-Identifier: MIT */
/* Events beside each sample. */
#ifndef PMCYC_IMPL_BENCH_EVENTS_H
#define PMCYC_IMPL_BENCH_EVENTS_H

#include "../events.h"
#include "../span.h"
#include "../types/bench.h"
#include "stats.h"

static inline int pmcyc_names_code_(const char *name, int32_t code)
{
	struct pmcyc_event_id id;

	return !pmcyc_event_by_name(name, &id) && id.code == code;
}

static inline int pmcyc_events_include_(const struct pmcyc_events *e, int32_t code)
{
	for (size_t i = 0; i < e->count; i++) {
		if (e->sets_[i].parts && pmcyc_names_code_(e->event[i].name, code))
			return 1;
	}
	return 0;
}

static inline const struct pmcyc_bench_event *pmcyc_counted_(const struct pmcyc_bench_event *events,
							     size_t count, int32_t code)
{
	for (size_t i = 0; i < count; i++) {
		if (pmcyc_names_code_(events[i].name, code) &&
		    !(events[i].flags & PMCYC_EVENT_NOT_COUNTED))
			return &events[i];
	}
	return NULL;
}

/* What a sample adds to the events: the two readings of its span. */
PMCYC_OUTLINE_ void pmcyc_empty_sample_(void *clock)
{
	struct pmcyc_clock *c = (struct pmcyc_clock *)clock;

	pmcyc_read_first_(c, 1);
	pmcyc_read_last_(c, 1);
}

/* For IPC, instructions bring cycles that are counted in the same way as they are. */
static inline int pmcyc_bench_open_events_(struct pmcyc_events *e, const char *names,
					   struct pmcyc_clock *c, struct pmcyc_bench_event *told)
{
	int errors[PMCYC_MAX_EVENTS] = { 0 }, err = pmcyc_events_prepare_(e);

	if (!err)
		err = pmcyc_events_add_(e, names, errors);
	if (!err && e->count < PMCYC_MAX_EVENTS &&
	    pmcyc_events_include_(e, PMCYC_CODE_INSTRUCTIONS) &&
	    !pmcyc_events_include_(e, PMCYC_CODE_CYCLES))
		err = pmcyc_events_add_(e, "cpu-cycles", errors);
	if (err) {
		pmcyc_events_close(e);
		return err;
	}
	pmcyc_events_measure_overhead_(e, pmcyc_empty_sample_, c);
	for (size_t i = 0; i < e->count; i++) {
		memcpy(told[i].name, e->event[i].name, sizeof(told[i].name));
		told[i].error = errors[i];
	}
	return 0;
}

/* Of the names that need no list, the one that is most like the name in this label. */
static inline const char *pmcyc_nearest_event_(const char *label)
{
	struct pmcyc_event_parser parser = pmcyc_parse_events(label);
	const char *known, *nearest = "";
	struct pmcyc_event_spec spec;
	const char *name = pmcyc_next_event(&parser, &spec) > 0 ? spec.name : label;
	struct pmcyc_event_id id;
	size_t least = SIZE_MAX;

	for (size_t i = 0; (known = pmcyc_known_event(i, &id)) != NULL; i++) {
		const size_t distance = pmcyc_event_name_distance(name, known);

		nearest = distance < least ? known : nearest;
		least = distance < least ? distance : least;
	}
	return nearest;
}

/* One sample's count of one event. */
struct pmcyc_event_sample_ {
	double count;
	unsigned int flags;
};

/* Samples that were counted whole, and read at the usual cost, are used if there are enough; else all. */
static inline void pmcyc_bench_sum_event_(struct pmcyc_bench_event *event,
					  const struct pmcyc_event_sample_ *samples, size_t count,
					  size_t stride, double *values)
{
	unsigned int refused = PMCYC_EVENT_NOT_COUNTED | PMCYC_EVENT_SCALED | PMCYC_EVENT_SLOW_READ;

	for (int pass = 0; pass < 2; pass++, refused = PMCYC_EVENT_NOT_COUNTED) {
		size_t used = 0;

		event->flags = 0;
		for (const struct pmcyc_event_sample_ *s = samples; s < samples + count * stride;
		     s += stride) {
			if (!(s->flags & refused)) {
				values[used++] = s->count;
				event->flags |= s->flags;
			}
		}
		if (used >= PMCYC_FEWEST_SAMPLES_) {
			event->count = pmcyc_stats_of_(values, used);
			return;
		}
	}
	event->flags = PMCYC_EVENT_NOT_COUNTED;
}

#endif
