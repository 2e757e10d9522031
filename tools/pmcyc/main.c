// SPDX-License-Identifier: MIT
#include <errno.h>
#include <pmcyc/uapi.h>
#include <stdlib.h>
#include <string.h>

#include "cli.h"

#define MOST_IN_A_GROUP 6

/* The commands, in the order of pmcyc --help. */
static const struct {
	const char *heading;
	const struct command *commands[MOST_IN_A_GROUP + 1];
} groups[] = {
	{ "Check the cycle counter", { &calibrate_command, &status_command, &selftest_command } },
	{ "Find out where a program's time goes",
	  { &record_command,
#ifndef WITHOUT_REPORT
	    &report_command, &latency_command,
#endif
	    &dpdk_command, &compare_command } },
	{ "Look at the machine",
	  { &jitter_command, &monitor_command, &events_command, &caches_command } },
	{ "Control the module, as root", { &enable_command, &disable_command, &allow_command } },
};

#define GROUPS (sizeof(groups) / sizeof(*groups))

static int help(void)
{
	printf("usage: pmcyc [COMMAND] [OPTION...]\n");
	for (size_t i = 0; i < GROUPS; i++) {
		printf("\n%s:\n", groups[i].heading);
		for (const struct command *const *command = groups[i].commands; *command; command++)
			printf("  %-10s %s\n", (*command)->name, (*command)->summary);
	}
	printf("\nWith no command, pmcyc runs %s. pmcyc COMMAND --help lists a command's\n"
	       "options, and pmcyc --version gives the version.\n"
	       "The exit status is 0 for success, 1 if the job failed, and 2 for wrong usage.\n",
	       status_command.name);
	return EXIT_SUCCESS;
}

static int dispatch(int argc, char **argv)
{
	const char *word = argc > 1 ? argv[1] : "-";

	if (!strcmp(word, "help") && argc > 2 && argv[2][0] != '-') {
		word = argv[2];
		argv[2] = "--help";
	}
	if (!strcmp(word, "--help") || !strcmp(word, "-h") || !strcmp(word, "help"))
		return help();
	if (!strcmp(word, "--version")) {
		printf("pmcyc %s\n", PMCYC_VERSION);
		return EXIT_SUCCESS;
	}
	if (word[0] == '-')
		return status_command.run(argc, argv);
	for (size_t i = 0; i < GROUPS; i++) {
		for (const struct command *const *command = groups[i].commands; *command;
		     command++) {
			if (!strcmp(word, (*command)->name))
				return (*command)->run(argc - 1, argv + 1);
		}
	}
	usage_error("unknown command '%.100s'; see pmcyc --help", word);
}

int main(int argc, char **argv)
{
	const int status = dispatch(argc, argv);

	if (fflush(stdout) || ferror(stdout))
		fail("cannot write the output: %s", strerror(errno));
	return status;
}
