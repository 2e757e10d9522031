// SPDX-License-Identifier: MIT
#include "cli.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "lib/diagnose.h"

__attribute__((format(printf, 2, 0))) _Noreturn static void leave(int status, const char *format,
								  va_list args)
{
	char line[1024];

	vsnprintf(line, sizeof(line), format, args);
	/* It may quote the user, and must stay one line. */
	for (char *at = line; *at; at++)
		*at = iscntrl((unsigned char)*at) ? ' ' : *at;
	fflush(stdout);
	fprintf(stderr, "pmcyc: %s\n", line);
	exit(status);
}

void fail(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	leave(EXIT_FAILURE, format, args);
}

void usage_error(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	leave(EXIT_USAGE, format, args);
}

void check_value(const char *option, const char *value, const char *problem)
{
	if (problem)
		usage_error("--%s '%.100s': %s", option, value, problem);
}

int next_option(const struct command *command, int argc, char **argv, const struct option *options)
{
	const int before = optind;
	const int option = getopt_long(argc, argv, "+:", options, NULL);
	const char *word = argv[before];

	if (option == '?' && (!strcmp(word, "--help") || !strcmp(word, "-h"))) {
		printf("usage: pmcyc %s [OPTION...]\n\n%s.\n\n%s", command->name, command->summary,
		       command->options);
		exit(EXIT_SUCCESS);
	}
	if (option == ':')
		usage_error("%s needs a value; see pmcyc %s --help", word, command->name);
	if (option == '?')
		usage_error("%s has no option '%.100s'; see pmcyc %s --help", command->name, word,
			    command->name);
	if (option == -1 && optind < argc)
		usage_error("unexpected argument '%.100s'; see pmcyc %s --help", argv[optind],
			    command->name);
	return option;
}

void print_json(const json_t *document, bool one_line)
{
	json_dumpf(document, stdout,
		   (one_line ? JSON_COMPACT : JSON_INDENT(2)) | JSON_REAL_PRECISION(15));
	putchar('\n');
}

bool show_status(bool json)
{
	json_t *diagnosis = diagnose();
	const bool good = diagnosis_is_good(diagnosis);

	if (json)
		print_json(diagnosis, false);
	else
		diagnosis_print(diagnosis);
	json_decref(diagnosis);
	return good;
}
