// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include "cli.h"
#include "lib/diagnose.h"

static int run(int argc, char **argv)
{
	static const struct option options[] = { { "json", no_argument, NULL, 'j' }, { 0 } };
	bool json = false, good;
	json_t *diagnosis;

	while (next_option(&status_command, argc, argv, options) != -1)
		json = true;

	diagnosis = diagnose();
	if (json)
		print_json(diagnosis, false);
	else
		diagnosis_print(diagnosis);
	good = diagnosis_is_good(diagnosis);
	json_decref(diagnosis);
	return good ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command status_command = {
	.name = "status",
	.summary = "Show which CPUs can read the cycle counter, and how to mend the rest",
	.options = "  --json  print JSON\n",
	.run = run,
};
