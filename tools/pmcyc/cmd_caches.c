// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <strings.h>

#include "cli.h"
#include "show/caches.h"

static int run(int argc, char **argv)
{
	static const struct option options[] = {
		{ "sysroot", required_argument, NULL, 'r' },
		{ "format", required_argument, NULL, 'f' },
		{ "json", no_argument, NULL, 'j' },
		WIDE_OPTION,
		{ 0 },
	};
	static const char *const formats[] = { "table", "perf", "json", NULL };
	enum {
		TABLE,
		PERF,
		JSON
	} format = TABLE;
	struct named_cpus types = { 0 };
	const char *root = "";
	struct error error;
	struct caches caches;
	int option;

	while ((option = next_option(&caches_command, argc, argv, options)) != -1) {
		if (option == 'r')
			root = optarg;
		else
			format = option == 'j' ? JSON : choose("format", optarg, formats);
	}
	if (!caches_read(&caches, root, &error))
		fail("%s%s", error.text,
		     cpuset_count(&caches.cpus) ? "" :
						  "; --sysroot names the folder that holds sys/");
	if (!machine_core_types(&types, root, &caches.cpus))
		fail("out of memory");

	if (format == JSON)
		print_json(json_pack("{si so so}", "format", 1, "core_types",
				     named_cpus_json(&types), "caches", caches_json(&caches)),
			   false);
	else if (format == TABLE)
		caches_print(&caches, &types);
	else if (!caches_print_as_perf(&caches))
		note("perf prints nothing here, as sysfs lacks some figures; pmcyc caches shows the rest");
	free(types.all.items);
	caches_free(&caches);
	return EXIT_SUCCESS;
}

const struct command caches_command = {
	.name = "caches",
	.summary = "Show the core types and their caches",
	.options =
		"  --sysroot DIR  read a copy of another machine's /sys and /proc\n"
		"  --format NAME  table (default), json, or perf: as perf report --header-only -I\n"
		"  --json         the same as --format json\n"
		"  --wide         do not cut the lists of CPUs\n",
	.run = run,
};
