// SPDX-License-Identifier: MIT
#include <errno.h>
#include <pmcyc/uapi.h>
#include <stdlib.h>
#include <string.h>

#include "cli.h"

static const struct command *const commands[] = {
	&status_command,
	&enable_command,
	&disable_command,
	&allow_command,
	&calibrate_command,
	&selftest_command,
	&caches_command,
	&events_command,
	&monitor_command,
	&dpdk_command,
	&compare_command,
	&record_command,
#ifndef WITHOUT_REPORT
	&report_command,
#endif
	NULL,
};

static int help(void)
{
	printf("usage: pmcyc [COMMAND] [OPTION...]\n\n");
	for (const struct command *const *command = commands; *command; command++)
		printf("  %-10s %s\n", (*command)->name, (*command)->summary);
	printf("\nThe default is %s. pmcyc COMMAND --help lists a command's options,\n"
	       "and pmcyc --version gives the version.\n"
	       "Exit status: 0 fine, 1 the job failed, 2 wrong usage.\n",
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
	for (const struct command *const *command = commands; *command; command++) {
		if (!strcmp(word, (*command)->name))
			return (*command)->run(argc - 1, argv + 1);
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
