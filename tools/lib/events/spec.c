// SPDX-License-Identifier: MIT
#include "spec.h"

#include <stdlib.h>
#include <string.h>

static const char *add(struct event_specs *specs, const struct pmcyc_event_spec *spec)
{
	struct requested_event *events;

	if (specs->count == SPEC_MAX_EVENTS)
		return "there can be 1024 events at most";
	events = reallocarray(specs->events, specs->count + 1, sizeof(*events));
	if (!events)
		return "out of memory";
	specs->events = events;
	events[specs->count] = (struct requested_event){ .spec = *spec };

	/*
	 * An event that is listed in two groups is counted in both. Only the first is reported,
	 * because two series with the same name would clash.
	 */
	for (size_t i = 0; i < specs->count; i++)
		events[specs->count].hidden |= !strcmp(events[i].spec.label, spec->label);
	specs->count++;
	return NULL;
}

bool specs_parse(struct event_specs *specs, const char *text, bool grouped, struct error *error)
{
	struct pmcyc_event_parser parser = pmcyc_parse_events(text);
	const size_t before = specs->count;
	struct pmcyc_event_spec spec;
	const char *wrong = NULL;

	while (!wrong && pmcyc_next_event(&parser, &spec) > 0) {
		spec.follows |= grouped && specs->count > before;
		wrong = add(specs, &spec);
	}
	wrong = wrong ?: parser.error;
	if (!wrong && specs->count == before)
		wrong = "expected an event's name";
	return !wrong || set_error(error, "events '%.200s', at character %td: %s", text,
				   parser.at - text + 1, wrong);
}
