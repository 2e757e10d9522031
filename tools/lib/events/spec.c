// SPDX-License-Identifier: MIT
#include "spec.h"

#include <pmcyc/event_names.h>
#include <stdio.h>

#define BLANKS " \t\r\n"
#define MARKS ",{}" BLANKS

/* perf's PMU/NAME/ and PMU/event=CODE/, with u or k after it. */
static const char *take_pmu(struct event_spec *event)
{
	char *name = event->name, *first = strchr(name, '/'), *last = strrchr(name, '/');
	const int modifier = first == last ? '?' : pmcyc_fold_(last[1]);

	/* Anything else is a name with slashes in it. */
	if (modifier && ((modifier != 'u' && modifier != 'k') || last[2]))
		return first && first < strchr(name, '=') ?
			       "expected PMU/event=CODE/, with no other term" :
			       NULL;
	if (modifier)
		event->only = modifier == 'u' ? PMCYC_PERF_USER_ONLY_ : PMCYC_PERF_KERNEL_ONLY_;
	*first++ = *last = '\0';
	memcpy(event->pmu, name, strlen(name));
	memmove(name, first, strlen(first) + 1);
	return NULL;
}

static const char *fill_in(struct event_spec *event, const char *text, size_t length)
{
	const char *wrong, *value;

	if (length > EVENT_NAME_MAX)
		return "names end at 127 bytes";
	memcpy(event->label, text, length);
	event->only = pmcyc_take_modifier_(text, &length);
	memcpy(event->name, text, length);
	wrong = take_pmu(event);
	value = event->name + strlen("event=");
	if (!wrong && !strncasecmp(event->name, "event=", strlen("event="))) {
		char *end;
		const unsigned long long code =
			strtoull(value, &end, strpbrk(value, "xX") ? 16 : 10);

		if (end == value || *end)
			return "expected a number after event=";
		snprintf(event->name, sizeof(event->name), "0x%llx", code);
	}
	return wrong;
}

static const char *add(struct event_specs *specs, const char *text, size_t length, bool follows)
{
	struct event_spec *events, *event;
	const char *wrong;

	if (specs->count == SPEC_MAX_EVENTS)
		return "there can be 1024 events at most";
	events = reallocarray(specs->events, specs->count + 1, sizeof(*events));
	if (!events)
		return "out of memory";
	specs->events = events;
	event = &events[specs->count];
	*event = (struct event_spec){ .follows = follows };
	wrong = fill_in(event, text, length);

	/* One in two groups is counted in both, but two series of one name would clash. */
	for (size_t i = 0; i < specs->count; i++)
		event->hidden |= !strcmp(events[i].label, event->label);
	specs->count += !wrong;
	return wrong;
}

bool specs_parse(struct event_specs *specs, const char *text, bool grouped, struct problem *problem)
{
	const size_t before = specs->count;
	size_t group_start = before;
	const char *wrong = NULL, *at = text;
	bool braced = false;

	while (*at && !wrong) {
		const size_t length = strcspn(at, MARKS);

		if (*at == '{' || *at == '}') {
			wrong = braced == (*at == '}') ? NULL :
				braced		       ? "groups do not nest" :
							 "no group is open";
			braced = !braced;
			group_start = grouped ? before : specs->count;
		} else if (length) {
			wrong = add(specs, at, length,
				    (grouped || braced) && specs->count > group_start);
		}
		at += wrong ? 0 : length ?: 1;
	}
	if (!wrong && braced)
		wrong = "a group lacks its }";
	if (!wrong && specs->count == before)
		wrong = "expected an event's name";
	return !wrong ||
	       refuse(problem, "events '%.200s', at character %td: %s", text, at - text + 1, wrong);
}
