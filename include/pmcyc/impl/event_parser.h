/* SPDX-License-Identifier: MIT */
/* The grammar of a list of events, which is perf's. */
#ifndef PMCYC_IMPL_EVENT_PARSER_H
#define PMCYC_IMPL_EVENT_PARSER_H

#include <stdio.h>
#include <string.h>

#include "../types/pmu.h"
#include "event_names.h"

#define PMCYC_EVENT_SEPARATORS_ ",{} \t\r\n"

static inline unsigned int pmcyc_modifier_(char letter)
{
	return pmcyc_fold_(letter) == 'u' ? PMCYC_ONLY_USER :
	       pmcyc_fold_(letter) == 'k' ? PMCYC_ONLY_KERNEL :
					    0;
}

/*
 * Splits PMU/NAME/, which may be followed by u or k. This function and the next three return null,
 * or an error message.
 */
static inline const char *pmcyc_take_pmu_(struct pmcyc_event_spec *spec)
{
	char *name = spec->name, *first = strchr(name, '/'), *last = strrchr(name, '/');
	const char *equals = strchr(name, '=');

	/* Anything else is a name with slashes in it. */
	if (first == last || (last[1] && (!pmcyc_modifier_(last[1]) || last[2])))
		return first && equals && first < equals ?
			       "expected PMU/event=CODE/, with no other term" :
			       NULL;
	if (last[1])
		spec->only = pmcyc_modifier_(last[1]);
	*first++ = *last = '\0';
	memcpy(spec->pmu, name, strlen(name));
	memmove(name, first, strlen(first) + 1);
	return NULL;
}

/* Turns event=17 into 0x11. */
static inline const char *pmcyc_take_event_term_(struct pmcyc_event_spec *spec)
{
	const char *const term = "event=", *value = spec->name;
	unsigned long long code;
	char *end;

	for (const char *letter = term; *letter; letter++) {
		if (pmcyc_fold_(*value++) != *letter)
			return NULL;
	}
	code = strtoull(value, &end, strpbrk(value, "xX") ? 16 : 10);
	if (end == value || *end)
		return "expected a number after event=";
	snprintf(spec->name, sizeof(spec->name), "0x%llx", code);
	return NULL;
}

static inline const char *pmcyc_fill_spec_(struct pmcyc_event_spec *spec, const char *text,
					   size_t length)
{
	const char *error;

	memcpy(spec->label, text, length < PMCYC_EVENT_NAME_MAX ? length : PMCYC_EVENT_NAME_MAX);
	if (length > PMCYC_EVENT_NAME_MAX)
		return "names end at 127 bytes";
	spec->only = length > 2 && text[length - 2] == ':' ? pmcyc_modifier_(text[length - 1]) : 0;
	memcpy(spec->name, text, spec->only ? length - 2 : length);
	error = pmcyc_take_pmu_(spec);
	return error ? error : pmcyc_take_event_term_(spec);
}

static inline const char *pmcyc_take_separators_(struct pmcyc_event_parser *parser)
{
	for (; *parser->at && strchr(PMCYC_EVENT_SEPARATORS_, *parser->at); parser->at++) {
		if (*parser->at != '{' && *parser->at != '}')
			continue;
		if (parser->in_group_ != (*parser->at == '}'))
			return parser->in_group_ ? "groups do not nest" : "no group is open";
		parser->in_group_ = !parser->in_group_;
		parser->group_has_events_ = 0;
	}
	return !*parser->at && parser->in_group_ ? "a group lacks its }" : NULL;
}

PMCYC_API_ struct pmcyc_event_parser pmcyc_parse_events(const char *text)
{
	const struct pmcyc_event_parser parser = { text, NULL, 0, 0 };

	return parser;
}

PMCYC_API_ int pmcyc_next_event(struct pmcyc_event_parser *parser, struct pmcyc_event_spec *spec)
{
	size_t length;

	memset(spec, 0, sizeof(*spec));
	parser->error = pmcyc_take_separators_(parser);
	length = strcspn(parser->at, PMCYC_EVENT_SEPARATORS_);
	if (!parser->error && length)
		parser->error = pmcyc_fill_spec_(spec, parser->at, length);
	if (parser->error)
		return -EINVAL;
	spec->follows = parser->group_has_events_;
	parser->group_has_events_ = parser->in_group_;
	parser->at += length;
	return length != 0;
}

/* Like perf, this accepts a prefix of the PMU's name, such as armv8_pmuv3 for armv8_pmuv3_0. */
PMCYC_API_ int pmcyc_event_is_for(const struct pmcyc_event_spec *spec, const struct pmcyc_pmu *pmu)
{
	return strcmp(spec->pmu, "cpu") == 0 ||
	       strncmp(pmu ? pmu->name : "", spec->pmu, strlen(spec->pmu)) == 0;
}

#endif
