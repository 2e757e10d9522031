// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <strings.h>

#include "cli.h"
#include "lib/caches.h"
#include "lib/machine.h"

static int run(int argc, char **argv)
{
	static const struct option options[] = {
		{ "sysroot", required_argument, NULL, 'r' },
		{ "format", required_argument, NULL, 'f' },
		{ "json", no_argument, NULL, 'j' },
		{ 0 },
	};
	static const char *const formats[] = { "table", "perf", "json", NULL };
	enum {
		TABLE,
		PERF,
		JSON
	} format = TABLE;
	json_t *caches, *document;
	const char *root = "";
	struct problem problem;
	struct cpuset cpus;
	int option;

	while ((option = next_option(&caches_command, argc, argv, options)) != -1) {
		if (option == 'r')
			root = optarg;
		else
			format = option == 'j' ? JSON : choose("format", optarg, formats);
	}
	caches = caches_read(root, &cpus, &problem);
	if (!caches)
		fail("%s%s", problem.text,
		     cpuset_count(&cpus) ? "" : "; --sysroot names the folder that holds sys/");
	document = json_pack("{si so so}", "format", 1, "core_types",
			     machine_core_types(root, &cpus), "caches", caches);

	if (format == JSON)
		print_json(document, false);
	else if (format == TABLE)
		caches_print(caches, json_object_get(document, "core_types"));
	else if (!caches_print_as_perf(caches))
		note("perf prints nothing here, as sysfs lacks some figures; pmcyc caches shows the rest");
	json_decref(document);
	return EXIT_SUCCESS;
}

const struct command caches_command = {
	.name = "caches",
	.summary = "Show the core types and their caches",
	.options =
		"  --sysroot DIR  read a copy of another machine's /sys and /proc\n"
		"  --format NAME  table (default), json, or perf: as perf report --header-only -I\n"
		"  --json         the same as --format json\n",
	.run = run,
};
