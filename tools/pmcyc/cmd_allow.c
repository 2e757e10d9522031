// SPDX-License-Identifier: MIT
#include <pmcyc/uapi.h>
#include <unistd.h>

#include "cli.h"
#include "show/status.h"

/*
 * Works out from an operand's form whether it is a group, a cgroup or everyone, and returns the
 * letter of the equivalent option. It advances "text" past a "group=" or "cgroup=" prefix.
 */
static int kind_of_operand(const char **text)
{
	if (!strncmp(*text, "group=", 6) || !strncmp(*text, "cgroup=", 7)) {
		const char kind = **text;

		*text = strchr(*text, '=') + 1;
		return kind;
	}
	if (!strcasecmp(*text, "all") || !strcasecmp(*text, "everyone"))
		return 'a';
	return strchr(*text, '/') ? 'c' : 'g';
}

static int run(int argc, char **argv)
{
	static const struct option options[] = {
		{ "group", required_argument, NULL, 'g' },
		{ "cgroup", required_argument, NULL, 'c' },
		{ "all", no_argument, NULL, 'a' },
		{ "json", no_argument, NULL, 'j' },
		{ 0 },
	};
	struct rule rule = { .kind = RULE_ALL }, old;
	bool json = false, change = false;
	struct error error;
	int option;

	while ((option = next_option(&allow_command, argc, argv, options)) != -1) {
		const char *text = optarg;

		json |= option == 'j';
		if (option == 'j')
			continue;
		if (change)
			usage_error("there is one rule: give one group, one cgroup, or all");
		change = true;
		option = option == OPERAND ? kind_of_operand(&text) : option;
		if ((option == 'g' && !rule_for_group(&rule, text, &error)) ||
		    (option == 'c' && !rule_for_cgroup(&rule, text, &error)))
			usage_error("%s", error.text);
	}
	if (!rule_read(&old))
		fail("%s",
		     access(PMCYC_SYSFS, F_OK) ?
			     "the module is not loaded; pmcyc status says how to load it" :
			     "the loaded module is too old to have rules; load the module that came with this pmcyc");
	if (change && !rule_write(&rule, &error))
		fail("%s", error.text);

	rule_read(&rule);
	if (json)
		print_json(json_pack("{si so}", "format", 1, "allow", rule_json(&rule)), false);
	else
		rule_print(&rule);
	return EXIT_SUCCESS;
}

const struct command allow_command = {
	.name = "allow",
	.summary = "Show who may read the counter, or change that",
	.operands = "[GROUP | /CGROUP | all]",
	.options = "  --group GROUP  its members alone; a name or a number\n"
		   "  --cgroup PATH  the tasks in and below it alone, such as /bench.slice\n"
		   "  --all          everyone\n"
		   "  --json         print JSON\n",
	.run = run,
};
