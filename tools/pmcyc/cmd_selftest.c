// SPDX-License-Identifier: MIT
#include <pmcyc/uapi.h>
#include <stdlib.h>
#include <string.h>

#include "cli.h"
#include "lib/file.h"
#include "lib/selftest/selftest.h"

/* cpus= leaves them out on purpose. */
static struct cpuset without_excluded(const struct cpuset *cpus, json_t *skipped)
{
	struct cpuset rest = { 0 };
	char state[32];

	cpuset_for_each(cpu, cpus) {
		read_line(state, sizeof(state), PMCYC_SYSFS "/cpu%d/state", cpu);
		if (strcmp(state, pmcyc_state_name(PMCYC_STATE_EXCLUDED)) != 0)
			cpuset_add(&rest, cpu);
		else
			json_array_append_new(skipped, json_pack("{si ss}", "cpu", cpu, "reason",
								 "left out by cpus="));
	}
	if (!cpuset_count(&rest))
		fail("the module's cpus= leaves out every CPU here; name others with --cpus");
	return rest;
}

static int run(int argc, char **argv)
{
	static const struct option options[] = { { "cpus", required_argument, NULL, 'c' },
						 { "json", no_argument, NULL, 'j' },
						 { 0 } };
	json_t *skipped = json_array(), *document;
	const char *list = NULL;
	bool json = false, good;
	struct cpuset cpus;
	int option;

	while ((option = next_option(&selftest_command, argc, argv, options)) != -1) {
		list = option == 'c' ? optarg : list;
		json |= option == 'j';
	}
	choose_cpus(list, &cpus, skipped);
	if (!list)
		cpus = without_excluded(&cpus, skipped);
	document = selftest_run(&cpus);
	if (!document)
		fail("out of memory; try fewer --cpus");
	json_object_set_new(document, "skipped", skipped);
	if (json)
		print_json(document, false);
	else
		selftest_print(document);
	good = !selftest_count(document, "failed");
	json_decref(document);
	return good ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command selftest_command = {
	.name = "selftest",
	.summary = "Check the counter on each CPU, and print a block for a bug report",
	.options = "  --cpus LIST  such as 0,2-5 or all (default: those allowed and not isolated)\n"
		   "  --json       print JSON\n",
	.run = run,
};
