// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include "cli.h"
#include "show/status.h"

bool show_status(bool json)
{
	struct diagnosis diagnosis;
	bool good;

	if (!diagnose(&diagnosis))
		fail("out of memory");
	if (json)
		print_json(status_json(&diagnosis), false);
	else
		status_print(&diagnosis);
	good = diagnosis_is_good(&diagnosis);
	diagnosis_free(&diagnosis);
	return good;
}

static int run(int argc, char **argv)
{
	static const struct option options[] = { { "json", no_argument, NULL, 'j' }, { 0 } };
	bool json = false;

	while (next_option(&status_command, argc, argv, options) != -1)
		json = true;

	return show_status(json) ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command status_command = {
	.name = "status",
	.summary = "Show which CPUs can read the counter, and how to fix the rest",
	.options = "  --json  print JSON\n",
	.run = run,
};
