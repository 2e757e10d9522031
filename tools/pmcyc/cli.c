// SPDX-License-Identifier: MIT
#include "cli.h"

#include <ctype.h>
#include <pmcyc.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "lib/base/text.h"

void note(const char *text)
{
	fflush(stdout);
	print_wrapped(stderr, 2, "pmcyc: %s", text);
}

__attribute__((format(printf, 2, 0))) _Noreturn static void leave(int status, const char *format,
								  va_list args)
{
	char line[1024];

	vsnprintf(line, sizeof(line), format, args);
	note(line);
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

void check_value(const char *option, const char *value, const char *error)
{
	if (error)
		usage_error("--%s '%.100s': %s", option, value, error);
}

void check_source_variable(void)
{
	const char *named = getenv("PMCYC_SOURCE");

	if (named && *named && pmcyc_source_by_name(named) < 0)
		usage_error("PMCYC_SOURCE='%.100s': " SOURCE_NAMES, named);
}

int choose(const char *option, const char *value, const char *const *names)
{
	char known[256] = "";

	for (int i = 0; names[i]; i++) {
		if (!strcasecmp(value, names[i]))
			return i;
		snprintf(known + strlen(known), sizeof(known) - strlen(known), "%s%s",
			 !i	      ? "" :
			 names[i + 1] ? ", " :
					" or ",
			 names[i]);
	}
	usage_error("--%s '%.100s': expected %s", option, value, known);
}

static int next_word(int argc, char **argv, const struct option *options)
{
	char letters[64] = "-:", *end = letters + 2;
	int index = -1, option;

	for (const struct option *each = options; each->name; each++) {
		if (isupper(each->val))
			end += sprintf(end, "%c%s", tolower(each->val), each->has_arg ? ":" : "");
	}
	option = getopt_long(argc, argv, letters, options, &index);
	return index < 0 ? toupper(option) : option;
}

static void print_help(const struct command *command)
{
	printf("usage: pmcyc %s [OPTION...]%s%s\n\n%s.\n\n", command->name,
	       command->operands ? " " : "", command->operands ?: "", command->summary);
	for (const char *line = command->options; *line; line = strchr(line, '\n') + 1) {
		/* An option's text begins after the first run of blanks that follows its name. */
		const char *gap = strstr(line + strspn(line, " "), "  ");
		const char *end = strchr(line, '\n');
		const char *text =
			gap && gap < end ? gap + strspn(gap, " ") : line + strspn(line, " ");

		print_wrapped(stdout, (size_t)(text - line), "%.*s", (int)(end - line), line);
	}
}

int next_option(const struct command *command, int argc, char **argv, const struct option *options)
{
	static bool options_ended;
	const char *word;
	int option;

	/* The result is 0 for an option that only sets a flag, as --wide does. */
	do {
		word = argv[optind];
		option = options_ended ? -1 : next_word(argc, argv, options);
	} while (!option);

	/* What follows "--". */
	if (option == -1 && optind < argc) {
		options_ended = true;
		optarg = argv[optind++];
		option = OPERAND;
	}
	if (option == '?' && (!strcmp(word, "--help") || !strcmp(word, "-h"))) {
		print_help(command);
		exit(EXIT_SUCCESS);
	}
	if (option == ':')
		usage_error("%s needs a value; see pmcyc %s --help", word, command->name);
	if (option == '?')
		usage_error("%s has no option '%.100s'; see pmcyc %s --help", command->name, word,
			    command->name);
	if (option == OPERAND && !command->operands)
		usage_error("unexpected argument '%.100s'; see pmcyc %s --help", optarg,
			    command->name);
	return option;
}

void choose_cpus(struct cpu_choice *choice, const char *list, enum cpu_use use)
{
	struct error error;

	if (list &&
	    (!cpus_parse(choice, list, use, &error) || !cpus_are_present(&choice->cpus, &error)))
		usage_error("%s", error.text);
	if (list ? use == CPUS_TO_RUN_ON && !cpus_are_online(&choice->cpus, &error) :
		   !cpus_choose_default(choice, use, &error))
		fail("%s", error.text);
}

void add_events(struct event_specs *specs, const char *text)
{
	struct error error;

	if (!specs_parse(specs, text, false, &error))
		usage_error("%s", error.text);
}
