/* SPDX-License-Identifier: MIT */
/* Events as the user writes them: "cycles,{l1d_cache,r3:u},armv8_pmuv3_0/event=0x8/". */
#ifndef EVENTS_SPEC_H
#define EVENTS_SPEC_H

#include <pmcyc/pmu.h>
#include <stddef.h>

#include "lib/base/error.h"

#define SPEC_MAX_EVENTS 1024

struct requested_event {
	struct pmcyc_event_spec spec;
	bool hidden; /* counted, but not reported */
};

/* Zero it first, and free "events" afterwards. */
struct event_specs {
	size_t count;
	struct requested_event *events;
};

/*
 * Adds the events that the text names. Events in braces form a group. With "grouped", all the
 * events in the text form one group.
 */
bool specs_parse(struct event_specs *specs, const char *text, bool grouped, struct error *error);

#endif
