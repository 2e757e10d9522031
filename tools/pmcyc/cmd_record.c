// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <inttypes.h>
#include <pmcyc.h>
#include <signal.h>
#include <unistd.h>

#include "cli.h"
#include "lib/base/file.h"
#include "lib/base/launch.h"
#include "lib/base/units.h"
#include "lib/machine/cost.h"
#include "lib/status/advice.h"
#include "record_functions.h"
#include "trace/collect/helper.h"
#include "trace/record/header.h"
#include "trace/report/symbols.h"

extern const char recorder_start[] __attribute__((weak)), recorder_end[] __attribute__((weak));

struct request {
	const char *output;
	char **command;
	struct filter_options filter;
	bool patches, list;
};

#ifndef WITHOUT_REPORT
static void name_function(void *symbols, const struct processes *processes,
			  struct function *function)
{
	symbols_name(symbols, processes, function);
}
#endif

static void add_skip(struct filter_options *filter, const char *glob)
{
#ifdef WITHOUT_REPORT
	fail("--skip needs the names of functions, and this pmcyc was built without libdw");
#else
	filter->name = name_function;
	filter->context = filter->context ?: symbols_open("");
	functions_leave_out(glob);
#endif
	*APPEND(filter->skip) = glob;
}

static uint64_t size_of(const char *option, const char *text)
{
	uint64_t size = 0;

	check_value(option, text,
		    parse_size(text, &size)	  ?:
			    size < SMALLEST_TRACE ? "the least is 64K" :
						    NULL);
	return size;
}

static void parse(struct request *request, int argc, char **argv)
{
	static const struct option options[] = {
		{ "output", required_argument, NULL, 'O' },
		{ "function", required_argument, NULL, 'f' },
		{ "list", no_argument, NULL, 'i' },
		{ "skip", required_argument, NULL, 's' },
		{ "depth", required_argument, NULL, 'd' },
		{ "slower-than", required_argument, NULL, 't' },
		{ "max-size", required_argument, NULL, 'm' },
		{ "last", required_argument, NULL, 'l' },
		{ 0 },
	};
	struct filter_options *filter = &request->filter;
	int option;

	while ((option = next_option(&record_command, argc, argv, options)) != OPERAND) {
		const struct option *known = options;
		const size_t used = strlen(filter->text);

		if (option == -1)
			usage_error("record needs a command to run; see pmcyc record --help");
		while (known->val != option)
			known++;
		if (option == 'O')
			request->output = optarg;
		else if (option == 'f')
			functions_add(optarg);
		else if (option != 'i')
			snprintf(filter->text + used, sizeof(filter->text) - used, "%s--%s %s",
				 used ? " " : "", known->name, optarg);
		request->patches |= option == 'f';
		request->list |= option == 'i';
		if (option == 's')
			add_skip(filter, optarg);
		if (option == 'd')
			check_value(known->name, optarg, parse_count(optarg, &filter->depth));
		if (option == 't')
			check_value(known->name, optarg,
				    parse_time(optarg, 0, &filter->slower_than_ns));
		if (option == 'm' || option == 'l')
			*(option == 'm' ? &filter->max_size : &filter->last) =
				size_of(known->name, optarg);
	}
	request->command = argv + optind - 1;
	if (filter->max_size && filter->last)
		usage_error("--max-size keeps the oldest marks and --last the newest; give one");
	if (request->list && !request->patches)
		usage_error("--list shows what --function matches; give that too");
	if (is_same_file(request->output, request->command[0]))
		usage_error("--output would replace the command itself");
	check_source_variable();
	if (request->patches)
		functions_check(request->command[0], request->list);
}

/* Says what the trace holds. Returns whether nothing was lost. */
static bool conclude(int fd, const struct request *request)
{
	const char *output = request->output;
	struct trace_file file;
	struct error said;
	bool whole = trace_open(&file, fd, &said);
	const bool marked = whole && trace_seal(&file);

	if (whole && file.header.lost)
		whole = set_error(&said, "%s is incomplete: %" PRIu64 " marks were lost: %s",
				  output, file.header.lost, why_lost(file.header.error));
	else if (whole && !file.header.last_id && launch_word_size(request->command[0]))
		set_error(
			&said,
			"nothing was recorded: %.200s is a %d-bit program, and the recorder is not; build it for %d bits",
			request->command[0], launch_word_size(request->command[0]),
			(int)sizeof(void *) * 8);
	else if (whole && !marked && file.header.last_id > 1 && file.header.filter)
		set_error(
			&said,
			"no call was kept: none ran, or the options left all out; see pmcyc report %s",
			output);
	else if (whole && !marked && file.header.last_id && request->patches)
		set_error(&said, "nothing was recorded: no patched function was called");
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

static bool finish(struct helper *helper, const struct request *request)
{
	struct trace_files *files = helper->files;
	struct error error;
	bool tampered, matched;
	int err;

	/* Too late for the command to inherit it. */
	signal(SIGXFSZ, SIG_IGN);
	helper_stop(helper);
	matched = !request->patches || !files->start->header.last_id || functions_conclude();
	tampered = files_were_tampered_with(files);
	err = helper->follower ? follower_end(helper->follower) : 0;
	if (files_finish(files, tampered, &error) &&
	    (!err || set_error(&error, "%s is incomplete: %s", request->output, strerror(-err))))
		return conclude(files->filtered ? open(files->path, O_RDWR | O_CLOEXEC) :
						  files->working_fd,
				request) &&
		       matched;
	note(error.text);
	return false;
}

/* Sets the environment so that every program from now on records into the working file, under either name. */
static bool preload_recorder(const struct trace_files *files, struct error *error)
{
	const struct preload recorder = { "libpmcyc-record.so", recorder_start, recorder_end };
	char path[PATH_MAX];

	if (!launch_preload(&recorder, path, error))
		return false;
	return (!setenv(TRACE_VARIABLE, files->working, 1) &&
		!setenv(FINAL_TRACE_VARIABLE, files->path, 1) &&
		!setenv(sizeof(void *) == 8 ? "INTEL_LIBITTNOTIFY64" : "INTEL_LIBITTNOTIFY32", path,
			1)) ||
	       set_error(error, "out of memory");
}

static int run(int argc, char **argv)
{
	static struct request request = { .output = DEFAULT_TRACE };
	static struct trace_files files;
	static struct helper helper = { .files = &files };
	struct trace_header header;
	struct pmcyc_clock clock;
	struct error error;
	pid_t child;
	int status;

	parse(&request, argc, argv);
	/* While it is open, the module stays loaded and on. */
	status = pmcyc_open(&clock, 0);
	if (status)
		fail("the source %s is not available: %s", pmcyc_source_name(&clock),
		     source_fix(pmcyc_source_of(&clock), status));
	header = trace_header_for(&clock, cost_ns(COST_TIMER));
	header.filter = *request.filter.text ? FILTER_RUNS : FILTER_NONE;
	header.patching = request.patches;
	if (!files_create(&files, request.output, &header, request.command, &error))
		fail("%s", error.text);
	helper.follower = header.filter ? follower_start(&files, &request.filter) : NULL;
	if (request.patches)
		functions_serve(&helper);
	status = helper_start(&helper);
	if ((status && (helper.follower || helper.answer) &&
	     !set_error(&error, "cannot start a thread: %s", strerror(-status))) ||
	    (!launch_word_size(request.command[0]) && !preload_recorder(&files, &error))) {
		files_undo(&files);
		fail("%s", error.text);
	}

	child = launch(request.command);
	if (child < 0) {
		helper_stop(&helper);
		files_undo(&files);
		set_error(&error, "cannot run %s: %s", request.command[0], strerror(-child));
		note(error.text);
		return child == -ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
	}
	files_keep_old(&files);
	status = launch_wait(child, UINT64_MAX);
	pmcyc_close(&clock);
	return finish(&helper, &request) || status ? status : EXIT_FAILURE;
}

const struct command record_command = {
	.name = "record",
	.operands = "COMMAND [ARGUMENT...]",
	.summary = "Run a command, and record its every call, region and ITT task",
	.options =
		"  -o, --output FILE   the trace (default: " DEFAULT_TRACE
		"); an old one becomes FILE.old\n"
		"  --function GLOB     record these functions with no rebuild; GLOB@LIBRARY for one file\n"
		"  --list              show what --function matches, and run nothing\n"
		"  --skip GLOB         leave out the calls with such a name; may be repeated\n"
		"  --depth N           leave out calls more than N deep\n"
		"  --slower-than TIME  keep only the calls that took longer, such as 50us\n"
		"  --max-size SIZE     stop once the trace has this size, such as 100M\n"
		"  --last SIZE         keep only the newest marks that fit into this size\n",
	.run = run,
};
