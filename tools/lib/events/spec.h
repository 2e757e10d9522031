/* SPDX-License-Identifier: MIT */
/* Events as they are asked for: "cycles,{l1d_cache,r3:u},armv8_pmuv3_0/event=0x8/". */
#ifndef EVENTS_SPEC_H
#define EVENTS_SPEC_H

#include "formats.h"

#define SPEC_MAX_EVENTS 1024

struct event_spec {
	char label[EVENT_NAME_MAX + 1]; /* as it was typed */
	char name[EVENT_NAME_MAX + 1]; /* without the PMU and the modifier */
	char pmu[EVENT_NAME_MAX + 1]; /* empty for every PMU */
	uint64_t only; /* as in struct pmcyc_event_id_ */
	bool follows; /* it is in one perf group with the event before it */
	bool hidden; /* counted, but not reported */
};

/* Zero it first, and free "events" afterwards. */
struct event_specs {
	size_t count;
	struct event_spec *events;
};

/* Adds the events in a text. Braces make a group; with "grouped", all of it is one. */
bool specs_parse(struct event_specs *specs, const char *text, bool grouped,
		 struct problem *problem);

#endif
