// SPDX-License-Identifier: MIT
#include "search.h"

#include <string.h>

static bool add(struct found_events *found, struct found_event event)
{
	struct found_event *place = TRY_APPEND(found->all);

	if (place)
		*place = event;
	return place;
}

static bool mentions(const struct listed_event *event, const char *word,
		     const struct meaning *exact)
{
	return !word || (exact && exact->id.code == (int32_t)event->code) ||
	       strcasestr(event->name, word) || strcasestr(event->description, word);
}

/* An event that is asked for by name or code gets an answer, though no list here has it. */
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
	/* For a generic name, the kernel may know a code of the core's own. */
	if (id->type == PMCYC_TYPE_SOFTWARE)
		event.support = PMCYC_SUPPORTED;
	else if (!pmu_id(pmu) || id->code < 0)
		event.support = PMCYC_UNVERIFIED;
	else
		event.support = pmcyc_pmu_has(&pmu->id, (uint32_t)id->code);
	return event;
}

/* "exact" is what the word means on this PMU, or null if it is no event's name. */
static bool search_pmu(const struct pmu *pmu, const char *word, struct meaning *exact,
		       struct found_events *found)
{
	struct pmcyc_event_id built_in;
	bool answered = !exact || pmcyc_event_by_name(word, &built_in);

	/* The name is from another PMU's list. */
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

bool catalog_search(struct catalog *catalog, const char *word, struct found_events *found,
		    struct error *error)
{
	struct meaning meanings[PMCYC_MAX_PMUS];
	const bool known = word && catalog_resolve(catalog, word, meanings, error);

	for (size_t i = 0; i < catalog->count; i++) {
		if (!search_pmu(catalog_pmu(catalog, i), word, known ? &meanings[i] : NULL, found))
			return set_error(error, "out of memory");
	}
	return !word || found->all.count;
}
