/* SPDX-License-Identifier: MIT */
/* Counting events during each sample of a benchmark. */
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

/* Takes the two readings of a span, which are what timing a sample adds to the events' counts. */
PMCYC_OUTLINE_ void pmcyc_empty_sample_(void *clock)
{
	struct pmcyc_clock *c = (struct pmcyc_clock *)clock;

	pmcyc_read_first_(c, 1);
	pmcyc_read_last_(c, 1);
}

/*
 * Opens a benchmark's events. If they include instructions, a cycles event is added, so that IPC is
 * computed from two counts that were taken in the same way.
 */
static inline int pmcyc_bench_open_events_(struct pmcyc_events *e, const char *names,
					   struct pmcyc_bench_event *told)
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
	for (size_t i = 0; i < e->count; i++) {
		memcpy(told[i].name, e->event[i].name, sizeof(told[i].name));
		told[i].error = errors[i];
	}
	return 0;
}

/* Returns the built-in event name that is most similar to the name in this label. */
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

/*
 * Computes one event's statistics. It uses only the samples that were neither scaled nor slow to
 * read, if there are enough of those. Otherwise it uses all samples that have a count.
 */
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
