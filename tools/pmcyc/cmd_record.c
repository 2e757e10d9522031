// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <pmcyc.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli.h"
#include "lib/status/advice.h"
#include "lib/machine/cost.h"
#include "lib/base/file.h"
#include "trace/launch.h"
#include "trace/record/header.h"
#include "trace/report/chunks.h"

enum {
	EXIT_CANNOT_RUN = 126,
	EXIT_NOT_FOUND = 127
};

static void write_header(FILE *out, const void *clock)
{
	const struct trace_header header = trace_header_for(clock, cost_ns(COST_TIMER));

	fwrite(&header, sizeof(header), 1, out);
}

/* A file that is there already is kept as FILE.old. */
struct place {
	char path[PATH_MAX], old[PATH_MAX + 8];
	bool had_old;
};

static void put_back(const struct place *place)
{
	if (place->had_old)
		rename(place->old, place->path);
	else
		unlink(place->path);
}

static void create_trace(struct place *place, const char *output, const struct pmcyc_clock *c)
{
	struct stat status;
	int err;

	place->had_old = realpath(output, place->path) && !stat(place->path, &status);
	if (place->had_old && !S_ISREG(status.st_mode))
		fail("cannot record into %s: a trace must be a regular file", output);
	snprintf(place->old, sizeof(place->old), "%s.old", place->path);
	if (place->had_old && rename(place->path, place->old))
		fail("cannot keep %s as %s: %s", output, place->old, strerror(errno));
	err = replace_file(place->had_old ? place->path : output, write_header, c);
	if (!err && realpath(output, place->path))
		return;
	if (place->had_old)
		put_back(place);
	fail("cannot write %s: %s", output, strerror(err ? -err : errno));
}

/* Returns whether nothing was lost. */
static bool conclude(int fd, const char *output)
{
	struct trace_file file;
	struct error said;
	bool whole = trace_open(&file, fd, &said);
	const bool marked = whole && trace_seal(&file);

	if (whole && file.header.lost)
		whole = set_error(&said, "%s is incomplete: %" PRIu64 " marks were lost: %s",
				  output, file.header.lost, why_lost(file.header.error));
	else if (whole && !marked)
		set_error(&said, "nothing was recorded: %s", why_no_marks(file.header.last_id));
	else if (whole)
		set_error(&said, "recorded %.0f KiB with the source %s; see pmcyc report %s",
			  (double)file.size / 1024,
			  pmcyc_name_of((enum pmcyc_source)file.header.source), output);
	note(said.text);
	trace_close(&file);
	return whole;
}

static int run(int argc, char **argv)
{
	static const struct option options[] = { { "output", required_argument, NULL, 'O' },
						 { 0 } };
	const char *output = DEFAULT_TRACE;
	struct pmcyc_clock clock;
	struct error error;
	struct place place;
	char **command;
	int option, status, fd;
	pid_t child;

	while ((option = next_option(&record_command, argc, argv, options)) == 'O')
		output = optarg;
	if (option != OPERAND)
		usage_error("record needs a command to run; see pmcyc record --help");
	command = argv + optind - 1;
	if (is_same_file(output, command[0]))
		usage_error("--output would replace the command itself");
	check_source_variable();

	/* While it is open, the module stays loaded and on. */
	status = pmcyc_open(&clock, 0);
	if (status)
		fail("the source %s is not available: %s", pmcyc_source_name(&clock),
		     source_fix(pmcyc_source_of(&clock), status));
	create_trace(&place, output, &clock);
	fd = open(place.path, O_RDWR | O_CLOEXEC);
	if (!launch_prepare(place.path, &error)) {
		put_back(&place);
		fail("%s", error.text);
	}
	child = launch(command);
	if (child < 0) {
		put_back(&place);
		set_error(&error, "cannot run %s: %s", command[0], strerror(-child));
		note(error.text);
		return child == -ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
	}
	status = launch_wait(child);
	pmcyc_close(&clock);
	return conclude(fd, output) || status ? status : EXIT_FAILURE;
}

const struct command record_command = {
	.name = "record",
	.operands = "COMMAND [ARGUMENT...]",
	.summary = "Run a command, and record its every call, region and ITT task",
	.options = "  -o, --output FILE  the trace (default: " DEFAULT_TRACE
		   "); an old one becomes FILE.old\n",
	.run = run,
};
