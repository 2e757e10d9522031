/* SPDX-License-Identifier: MIT */
/* Events beside each sample. */
#ifndef PMCYC_IMPL_BENCH_EVENTS_H
#define PMCYC_IMPL_BENCH_EVENTS_H

static inline int pmcyc_names_code_(const char *name, int32_t code)
{
	struct pmcyc_event_id id;

	return !pmcyc_event_by_name(name, &id) && id.code == code;
}

static inline int pmcyc_events_include_(const struct pmcyc_events *e, int32_t code)
{
	for (size_t i = 0; i < e->count; i++) {
		if (pmcyc_names_code_(e->event[i].name, code))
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

PMCYC_OUTLINE_ void pmcyc_empty_sample_(void *clock)
{
	struct pmcyc_clock *c = (struct pmcyc_clock *)clock;
	const struct pmcyc_span span = pmcyc_end(c, pmcyc_begin(c));

	__asm__ __volatile__("" : : "r"(&span) : "memory");
}

/* For IPC, instructions bring cycles that are counted in the same way as they are. */
static inline int pmcyc_bench_open_events_(struct pmcyc_events *e, const char *names,
					   struct pmcyc_clock *c)
{
	int err = pmcyc_events_open(e, names);

	if (!err && pmcyc_events_include_(e, PMCYC_CODE_INSTRUCTIONS) &&
	    !pmcyc_events_include_(e, PMCYC_CODE_CYCLES))
		err = pmcyc_events_add_(e, "cpu-cycles");
	if (err)
		pmcyc_events_close(e);
	else
		pmcyc_events_measure_overhead_(e, pmcyc_empty_sample_, c);
	return err;
}

/* One sample's count of one event. */
struct pmcyc_event_sample_ {
	double count;
	unsigned int flags;
};

/* Samples that were counted whole are used if there are enough, else the scaled too. */
static inline void pmcyc_bench_sum_event_(struct pmcyc_bench_event *event,
					  const struct pmcyc_event_sample_ *samples, size_t count,
					  size_t stride, double *values)
{
	unsigned int refused = PMCYC_EVENT_NOT_COUNTED | PMCYC_EVENT_SCALED;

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
