// SPDX-License-Identifier: MIT
#include "search.h"

#include <string.h>

#include "fold.h"

static bool add(struct found_events *found, struct found_event event)
{
	struct found_event *place = TRY_APPEND(found->all);

	if (place)
		*place = event;
	return place;
}

/* Whether the name contains the word, ignoring case and treating "-" as "_". */
static bool has_in_name(const char *name, const char *word)
{
	char folded_name[PMCYC_EVENT_NAME_MAX + 1], folded_word[PMCYC_EVENT_NAME_MAX + 1];

	return strstr(fold_name(name, folded_name), fold_name(word, folded_word));
}

static bool mentions(const struct listed_event *event, const char *word,
		     const struct meaning *exact)
{
	return !word || (exact && exact->id.code == (int32_t)event->code) ||
	       has_in_name(event->name, word) || strcasestr(event->description, word);
}

/* Builds a result for an event that the user asked for by name or code, but that no list has. */
static struct found_event unlisted(const struct pmu *pmu, const char *word,
				   const struct pmcyc_event_id *id)
{
	const char *name = id->code >= 0 ? pmcyc_common_event_name((uint32_t)id->code) : NULL;
	struct found_event event = { .pmu = pmu,
				     .name = name ?: word,
				     .code = id->code >= 0 ? (uint64_t)id->code : id->config };

	if (name)
		event.made_description = describe_common_event(name);
	else if (id->type != PMCYC_TYPE_RAW)
		event.listed_description = "perf's own event and number, not the core's";
	/*
	 * A generic perf event with no common code is unverified, because the kernel may map it to
	 * a code that is specific to the core.
	 */
	if (id->type == PMCYC_TYPE_SOFTWARE)
		event.support = PMCYC_SUPPORTED;
	else if (!pmu_id(pmu) || id->code < 0)
		event.support = PMCYC_UNVERIFIED;
	else
		event.support = pmcyc_pmu_has(&pmu->id, (uint32_t)id->code);
	return event;
}

/* "exact" is what the word means on this PMU, or null if the word is not an event's name. */
static bool search_pmu(const struct pmu *pmu, const char *word, struct meaning *exact,
		       struct found_events *found)
{
	struct pmcyc_event_id built_in;
	bool answered = !exact || pmcyc_event_by_name(word, &built_in);

	/* If only another PMU's list has the name, it has no code here and must not match 0. */
	if (exact && answered && exact->support == PMCYC_UNSUPPORTED && !exact->id.code)
		exact->id.code = -1;
	array_for_each(event, pmu->events) {
		const struct listed_event *listed = &event->listed;
		const struct found_event row = { .pmu = pmu,
						 .name = listed->name,
						 .code = listed->code,
						 .listed_description = listed->description,
						 .support = event->support };

		if (mentions(listed, word, exact) && !add(found, row))
			return false;
		answered = answered || exact->id.code == (int32_t)listed->code;
	}
	return answered || add(found, unlisted(pmu, word, &exact->id));
}

static bool is_found(const struct found_events *found, const struct found_event *event,
		     bool by_code)
{
	array_for_each(known, found->all) {
		if (known->pmu == event->pmu && (pmcyc_same_event_name(known->name, event->name) ||
						 (by_code && known->code == event->code)))
			return true;
	}
	return false;
}

/* sysfs lists only the events that the core has, so search the built-in names too. */
static bool search_built_in(const struct pmu *pmu, const char *word, struct found_events *found)
{
	struct pmcyc_event_id id;
	const char *name;

	for (size_t i = 0; (name = pmcyc_known_event(i, &id)); i++) {
		const struct found_event event = unlisted(pmu, name, &id);

		if (has_in_name(name, word) && !is_found(found, &event, id.code >= 0) &&
		    !add(found, event))
			return false;
	}
	return true;
}

bool catalog_search(struct catalog *catalog, const char *word, struct found_events *found,
		    struct error *error)
{
	struct meaning meanings[PMCYC_MAX_PMUS];
	const bool has_named_list = catalog->pmus[0].has_events;
	const bool known = word && catalog_resolve(catalog, word, meanings, error);

	for (size_t i = 0; i < catalog->count; i++) {
		if (!search_pmu(catalog_pmu(catalog, i), word, known ? &meanings[i] : NULL,
				found) ||
		    (word && !has_named_list && !search_built_in(&catalog->pmus[i], word, found)))
			return set_error(error, "out of memory");
	}
	return !word || found->all.count;
}
