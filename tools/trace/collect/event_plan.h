/* SPDX-License-Identifier: MIT */
/*
 * Turns the list of record --events into a plan of the perf events that each recorded thread opens.
 * The plan is first tried out in the calling thread.
 */
#ifndef COLLECT_EVENT_PLAN_H
#define COLLECT_EVENT_PLAN_H

#include "lib/events/catalog.h"
#include "lib/events/spec.h"
#include "trace/channel.h"

struct event_plan {
	struct pmcyc_tap_events_plan_ tap;
	struct note note; /* the body of the trace's CHUNK_COUNTED */

	/*
	 * Which kinds of event are read by system calls, and the time that reading adds to a mark.
	 */
	bool calls_for_pmus, calls_for_software, calls_for_usage;
	double mark_ns;
};

/*
 * The calling thread must have a clock open, with the source that the recorded threads will use.
 * That source may take a PMU counter too, which leaves one fewer for the events.
 */
bool event_plan_make(struct event_plan *plan, const struct event_specs *specs,
		     struct catalog *catalog, struct error *error);

#endif
