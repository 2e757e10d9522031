// SPDX-License-Identifier: MIT
#include <pmcyc/uapi.h>
#include <stdlib.h>
#include <string.h>

#include "cli.h"
#include "lib/base/file.h"
#include "show/selftest.h"

/*
 * Skips the CPUs that the module's cpus= parameter excludes, as they lack the counter on purpose.
 */
static void skip_excluded(struct cpu_choice *choice)
{
	struct error error;
	char state[32];

	cpuset_for_each(cpu, &choice->cpus) {
		read_line(state, sizeof(state), PMCYC_SYSFS "/cpu%d/state", cpu);
		if (!strcmp(state, pmcyc_state_name(PMCYC_STATE_EXCLUDED)) &&
		    !cpus_skip(choice, cpu, "left out by cpus=", &error))
			fail("%s", error.text);
	}
	if (!cpuset_count(&choice->cpus))
		fail("the module's cpus= leaves out every CPU here; name others with --cpus");
}

static int run(int argc, char **argv)
{
	static const struct option options[] = { { "cpus", required_argument, NULL, 'c' },
						 { "json", no_argument, NULL, 'j' },
						 { "timing", no_argument, NULL, 't' },
						 { 0 } };
	struct cpu_choice choice = { 0 };
	const char *list = NULL;
	bool json = false, timing_only = false, good;
	struct selftest test;
	int option;

	while ((option = next_option(&selftest_command, argc, argv, options)) != -1) {
		list = option == 'c' ? optarg : list;
		json |= option == 'j';
		timing_only |= option == 't';
	}
	choose_cpus(&choice, list, CPUS_TO_RUN_ON);
	if (!list && !timing_only)
		skip_excluded(&choice);
	if (!selftest_run(&test, &choice.cpus, timing_only))
		fail("out of memory; try fewer --cpus");
	if (json)
		print_json(selftest_json(&test, &choice), false);
	else
		selftest_print(&test, &choice);
	good = !selftest_count(&test, CHECK_FAILED);
	selftest_free(&test);
	free(choice.skipped.items);
	return good ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command selftest_command = {
	.name = "selftest",
	.summary = "Test the counter and each source, and print a report for a bug",
	.options = "  --cpus LIST  such as 0,2-5 or all (default: those allowed and not isolated)\n"
		   "  --timing     only time work of known length, which needs no module\n"
		   "  --json       print JSON\n",
	.run = run,
};
