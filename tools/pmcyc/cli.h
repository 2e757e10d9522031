/* SPDX-License-Identifier: MIT */
/* What the commands share: how they are described, and how they fail. */
#ifndef CLI_H
#define CLI_H

#include <getopt.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/events/spec.h"
#include "lib/machine/choose.h"
#include "show/table.h"

#define DEFAULT_TRACE "pmcyc.trace"
#define SOURCE_NAMES "expected module, perf, perf-syscall, timer or clock"

enum {
	EXIT_USAGE = 2,
	OPERAND = 1 /* returned by next_option() for an operand, which is then in optarg */
};

/* The entry for --wide, for a command that prints a table. next_option() returns 0 for it. */
/* clang-format off */
#define WIDE_OPTION { "wide", no_argument, &tables_are_wide, 1 }
/* clang-format on */

struct command {
	const char *name, *summary;
	const char *operands; /* for the usage line; null if it takes none */
	const char *options; /* the lines that --help prints */
	int (*run)(int argc, char **argv);
};

extern const struct command status_command, enable_command, disable_command, calibrate_command;
extern const struct command allow_command, caches_command, events_command, monitor_command;
extern const struct command compare_command, dpdk_command, record_command, report_command,
	latency_command, selftest_command, jitter_command;

/* Each prints one line on stderr and exits: fail() with status 1, and usage_error() with 2. */
_Noreturn void fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
_Noreturn void usage_error(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Prints one line on stderr. */
void note(const char *text);

/*
 * Shows a line of progress on stderr, which the next call overwrites. Nothing is shown until the
 * work has taken a while. Call it only if stderr is a terminal.
 */
void show_progress(const char *format, ...) __attribute__((format(printf, 1, 2)));
void clear_progress(void);

/* Exits with a usage error if "error", a parser's message about an option's value, is not null. */
void check_value(const char *option, const char *value, const char *error);

/* Exits with a usage error if PMCYC_SOURCE is set to something that is not a source. */
void check_source_variable(void);

/* Returns the index of "value" in the null-terminated list "names", or exits with a usage error. */
int choose(const char *option, const char *value, const char *const *names);

/*
 * Returns the next option's "val", or -1 after the last option. It handles --help, unknown options
 * and stray arguments itself. If an option's "val" is a capital letter, the same letter in lower
 * case is the option's short form.
 */
int next_option(const struct command *command, int argc, char **argv, const struct option *options);

/* Chooses the CPUs in "list", or the default CPUs if "list" is null. It exits on an error. */
void choose_cpus(struct cpu_choice *choice, const char *list, enum cpu_use use);

/* Adds the events of a list such as "cycles,l1d_cache". It exits on an error. */
void add_events(struct event_specs *specs, const char *text);

/* Prints the status. Returns whether every CPU that should have the counter has it. */
bool show_status(bool json);

#endif
