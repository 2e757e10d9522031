/* SPDX-License-Identifier: MIT */
/* What the commands share: how they are described, and how they fail. */
#ifndef CLI_H
#define CLI_H

#include <getopt.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/machine/choose.h"

#define DEFAULT_TRACE "pmcyc.trace"
#define SOURCE_NAMES "expected module, perf, perf-syscall, timer or clock"

enum {
	EXIT_USAGE = 2,
	OPERAND = 1 /* from next_option(), with the word in optarg */
};

struct command {
	const char *name, *summary;
	const char *operands; /* for the usage line; null if it takes none */
	const char *options; /* the lines that --help prints */
	int (*run)(int argc, char **argv);
};

extern const struct command status_command, enable_command, disable_command, calibrate_command;
extern const struct command allow_command, caches_command, events_command, monitor_command;
extern const struct command compare_command, dpdk_command, record_command, report_command,
	selftest_command;

/* Each prints one line and exits, with 1 and with 2. */
_Noreturn void fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
_Noreturn void usage_error(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* One line on stderr. */
void note(const char *text);

/* A line on stderr that the next one overwrites, once the work has taken a while. For a terminal. */
void show_progress(const char *format, ...) __attribute__((format(printf, 1, 2)));
void clear_progress(void);

/* A usage error, if a parser found an error in an option's value. */
void check_value(const char *option, const char *value, const char *error);

/* A usage error, if PMCYC_SOURCE names no source. */
void check_source_variable(void);

/* Which of the names, which end with a null, the value is; else a usage error. */
int choose(const char *option, const char *value, const char *const *names);

/*
 * The next option's "val", or -1 after the last. It deals with --help, unknown
 * options and stray arguments itself. An option whose "val" is a capital has that
 * letter, in lower case, as its short form.
 */
int next_option(const struct command *command, int argc, char **argv, const struct option *options);

/* Those of a list, or the default ones if it is null. It exits on an error. */
void choose_cpus(struct cpu_choice *choice, const char *list, enum cpu_use use);

/* Prints the status. Returns whether every CPU that should have the counter has it. */
bool show_status(bool json);

#endif
