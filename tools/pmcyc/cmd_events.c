// SPDX-License-Identifier: MIT
#include "cli.h"
#include "show/events.h"

static void list(const char *list_path, const char *word, bool json)
{
	struct found_events found = { 0 };
	struct catalog catalog;
	struct error error;

	if (!catalog_open(&catalog, list_path, note, &error))
		fail("%s", error.text);
	if (!pmu_id(&catalog.pmus[0]) && !list_path && !word)
		fail("this machine has no ARM PMU; pmcyc status says why, and --event-list shows a list");
	if (!catalog_search(&catalog, word, &found, &error))
		fail("%s", error.text);
	if (!found.all.count)
		note("the list has no core events; metrics and uncore events are left out");

	if (json)
		print_json(events_json(&catalog, &found), false);
	else
		events_print(&catalog, &found);
	free(found.all.items);
	catalog_close(&catalog);
}

static void import(const char *path, bool json)
{
	struct event_lists lists;
	struct error error;

	if (!lists_import(&lists, path, note, &error))
		fail("%s", error.text);
	if (json)
		print_json(imported_json(&lists), false);
	else
		imported_print(&lists);
	lists_free(&lists);
}

static int run(int argc, char **argv)
{
	static const struct option options[] = {
		{ "event-list", required_argument, NULL, 'l' },
		{ "json", no_argument, NULL, 'j' },
		WIDE_OPTION,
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
		   "  --json             print JSON\n"
		   "  --wide             show whole descriptions\n",
	.run = run,
};
