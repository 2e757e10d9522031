// SPDX-License-Identifier: MIT
#include "cli.h"
#include "lib/events/catalog.h"
#include "lib/events/describe.h"
#include "lib/machine.h"
#include "lib/text.h"
#include "lib/warning.h"

static json_t *aliases_of(int32_t code)
{
	json_t *aliases = json_array();

	for (const struct pmcyc_generic_ *generic = pmcyc_generics_(); generic->name; generic++) {
		if (generic->code == code)
			json_array_append_new(aliases, json_string(generic->name));
	}
	return aliases;
}

/* Takes over the event. */
static void add_row(json_t *rows, const struct pmu *pmu, json_t *event)
{
	json_object_set_new(event, "pmu", pmu_id(pmu) ? json_string(pmu->id.name) : json_null());
	json_object_set_new(event, "aliases", aliases_of((int32_t)number_of(event, "code")));
	json_array_append_new(rows, event);
}

static bool mentions(const json_t *event, const char *word, const struct meaning *exact)
{
	return !word || (exact && exact->id.code == (int32_t)number_of(event, "code")) ||
	       strcasestr(text_of(event, "name"), word) ||
	       strcasestr(text_of(event, "description"), word);
}

/* An event that is asked for by name or code gets an answer, though no list here has it. */
static json_t *unlisted(const struct pmu *pmu, const char *word, const struct meaning *exact)
{
	const struct pmcyc_event_id_ *id = &exact->id;
	const char *name = id->code >= 0 ? pmcyc_common_name_((uint32_t)id->code) : NULL;
	/* For a generic name, the kernel may know a code of the core's own. */
	const enum pmcyc_support_ support =
		id->type == PMCYC_SOFTWARE_  ? PMCYC_HAS_ :
		!pmu_id(pmu) || id->code < 0 ? PMCYC_MAY_HAVE_ :
					       pmcyc_core_has_(&pmu->id, (uint32_t)id->code);

	return json_pack(
		"{so sI so so}", "name", json_text(name ?: word), "code",
		(json_int_t)(id->code >= 0 ? (uint64_t)id->code : id->config), "description",
		name ? describe_common_event(name) :
		       json_string(id->type == PMCYC_RAW_ ?
					   "" :
					   "perf's own event and number, not the core's"),
		"supported",
		support == PMCYC_MAY_HAVE_ ? json_null() : json_boolean(support == PMCYC_HAS_));
}

static json_t *search(struct catalog *catalog, const char *word)
{
	struct meaning meanings[PMCYC_MAX_PMUS_];
	struct problem problem;
	const bool known = word && catalog_resolve(catalog, word, meanings, &problem);
	json_t *rows = json_array(), *event;
	size_t i;

	for (size_t p = 0; p < catalog->count; p++) {
		struct pmcyc_event_id_ built_in;
		bool answered = !known || pmcyc_event_by_name_(word, strlen(word), &built_in);

		if (known && answered && meanings[p].support == PMCYC_LACKS_ &&
		    !meanings[p].id.code)
			meanings[p].id.code = -1;
		json_array_foreach(catalog_events(catalog, p), i, event) {
			if (mentions(event, word, known ? &meanings[p] : NULL))
				add_row(rows, &catalog->pmus[p], json_copy(event));
			answered = answered ||
				   meanings[p].id.code == (int32_t)number_of(event, "code");
		}
		if (!answered)
			add_row(rows, &catalog->pmus[p],
				unlisted(&catalog->pmus[p], word, &meanings[p]));
	}
	if (word && !json_array_size(rows))
		fail("%s", problem.text);
	return rows;
}

static json_t *describe_pmus(const struct catalog *catalog)
{
	json_t *pmus = json_array();

	for (const struct pmu *pmu = catalog->pmus;
	     pmu < catalog->pmus + catalog->count && pmu_id(pmu); pmu++) {
		struct cpulist list;

		json_array_append_new(pmus, json_pack("{ss ss sI ss}", "name", pmu->id.name,
						      "core_type", core_type_of(pmu->midr).name,
						      "midr", (json_int_t)pmu->midr, "cpu_list",
						      cpuset_format(&pmu->cpus, &list)));
	}
	return pmus;
}

static void print_rows(const json_t *document, const json_t *pmu)
{
	const json_t *row, *alias;
	size_t i, a;

	if (pmu)
		printf("PMU %s: %s, CPU %s\n", text_of(pmu, "name"), text_of(pmu, "core_type"),
		       text_of(pmu, "cpu_list"));
	json_array_foreach(json_object_get(document, "events"), i, row) {
		const json_t *supported = json_object_get(row, "supported");
		const int width = (int)strlen(text_of(row, "name"));

		if (strcmp(text_of(row, "pmu"), text_of(pmu, "name")) != 0)
			continue;
		printf("  0x%04x  %-11s  ", (unsigned int)number_of(row, "code"),
		       json_is_null(supported) ? "unverified" :
		       json_is_true(supported) ? "supported" :
						 "unsupported");
		print_plain(stdout, text_of(row, "name"));
		printf("%*s", width < 26 ? 27 - width : 1, "");
		print_plain(stdout, text_of(row, "description"));
		json_array_foreach(json_object_get(row, "aliases"), a, alias)
			printf("%s%s", a ? ", " : " [perf: ", json_string_value(alias));
		puts(a ? "]" : "");
	}
}

static void list(const char *list_path, const char *word, bool json)
{
	struct catalog catalog;
	struct problem problem;
	json_t *document, *pmu;
	size_t i;

	if (!catalog_open(&catalog, list_path, note, &problem))
		fail("%s", problem.text);
	if (!pmu_id(&catalog.pmus[0]) && !list_path && !word)
		fail("this machine has no ARM PMU; pmcyc status says why, and --event-list shows a list");
	document = json_pack("{si so so}", "format", 1, "pmus", describe_pmus(&catalog), "events",
			     search(&catalog, word));
	if (!json_array_size(json_object_get(document, "events")))
		note("the list has no core events; metrics and uncore events are left out");

	if (json)
		print_json(document, false);
	else if (!pmu_id(&catalog.pmus[0]))
		print_rows(document, NULL);
	json_array_foreach(json ? NULL : json_object_get(document, "pmus"), i, pmu)
		print_rows(document, pmu);
	json_decref(document);
	catalog_close(&catalog);
}

static void import(const char *path, bool json)
{
	struct problem problem;
	json_t *lists = lists_import(path, &problem), *document, *each;
	size_t i;

	if (!lists)
		fail("%s", problem.text);
	document = json_pack("{si so}", "format", 1, "imported", lists);
	if (json)
		print_json(document, false);
	json_array_foreach(json ? NULL : lists, i, each) {
		const json_t *midr = json_array_get(json_object_get(each, "midrs"), 0);

		print_plain(stdout, text_of(each, "file"));
		printf(": %.0f events for %s\n", number_of(each, "events"),
		       core_type_of((uint32_t)json_integer_value(midr)).name);
	}
	json_decref(document);
}

static int run(int argc, char **argv)
{
	static const struct option options[] = {
		{ "event-list", required_argument, NULL, 'l' },
		{ "json", no_argument, NULL, 'j' },
		{ 0 },
	};
	const char *list_path = NULL, *words[2] = { NULL, NULL };
	bool json = false, importing;
	int option;

	while ((option = next_option(&events_command, argc, argv, options)) != -1) {
		if (option == OPERAND && words[0] && (words[1] || strcmp(words[0], "import") != 0))
			usage_error(
				"unexpected argument '%.100s'; give one word, a phrase in quotes, or import PATH",
				optarg);
		if (option == OPERAND)
			words[words[0] != NULL] = optarg;
		list_path = option == 'l' ? optarg : list_path;
		json |= option == 'j';
	}
	importing = words[0] && !strcmp(words[0], "import");
	if (importing && (!words[1] || list_path))
		usage_error("import takes one file or folder: pmcyc events import PATH");
	if (importing)
		import(words[1], json);
	else
		list(list_path, words[0], json);
	return EXIT_SUCCESS;
}

const struct command events_command = {
	.name = "events",
	.operands = "[WORD | import PATH]",
	.summary = "List or search the PMU's events, or import lists of them",
	.options = "  --event-list PATH  use this file or folder, whatever core it is for\n"
		   "  --json             print JSON\n",
	.run = run,
};
