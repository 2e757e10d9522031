// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <limits.h>
#include <errno.h>
#include <unistd.h>

#include "cli.h"
#include "lib/base/file.h"
#include "show/common.h"
#include "trace/report/report.h"
#include "trace/report/symbols.h"

enum format {
	FLAT,
	TREE,
	JSON,
	FOLDED,
	TRACE_EVENT,
	SVG
};

struct request {
	const char *trace, *output;
	char sysroot[PATH_MAX];
	enum format format;
	bool by_thread;
};

static void show_share_read(double share)
{
	show_progress("Reading the trace: %3.0f%%", 100 * share);
}

static void parse(struct request *request, int argc, char **argv)
{
	static const struct option options[] = {
		{ "format", required_argument, NULL, 'f' },
		{ "json", no_argument, NULL, 'j' },
		{ "tree", no_argument, NULL, 't' },
		{ "threads", no_argument, NULL, 'p' },
		{ "sysroot", required_argument, NULL, 'r' },
		{ "output", required_argument, NULL, 'O' },
		{ 0 },
	};
	static const char *const formats[] = { "flat",	      "tree", "json", "folded",
					       "trace-event", "svg",  NULL };
	int option;

	while ((option = next_option(&report_command, argc, argv, options)) != -1) {
		if (option == OPERAND && request->trace)
			usage_error("unexpected argument '%.100s'; report takes one trace", optarg);
		if (option == 'r' && optarg && *optarg && !realpath(optarg, request->sysroot))
			fail("--sysroot %s: %s", optarg, strerror(errno));
		if (option == 'f')
			request->format = (enum format)choose("format", optarg, formats);
		if (option == 'j' || (option == 't' && request->format != JSON))
			request->format = option == 'j' ? JSON : TREE;
		request->trace = option == OPERAND ? optarg : request->trace;
		request->output = option == 'O' ? optarg : request->output;
		request->by_thread |= option == 'p';
	}
	request->trace = request->trace ?: DEFAULT_TRACE;
	if (request->output && is_same_file(request->output, request->trace))
		usage_error("--output would replace the trace itself");
}

static int run(int argc, char **argv)
{
	static void (*const writers[])(FILE *, const void *) = {
		show_flat, show_tree, show_json, show_folded, show_trace_events, show_flame_graph
	};
	struct request request = { 0 };
	struct error error;
	struct report report;
	int err = 0;

	parse(&request, argc, argv);
	if (!report_read(&report, open(request.trace, O_RDONLY | O_CLOEXEC | O_NONBLOCK),
			 request.by_thread, isatty(STDERR_FILENO) ? show_share_read : NULL, &error))
		fail("%s: %s", request.trace, error.text);
	symbols_resolve(&report.processes, request.sysroot, &report.warnings);
	clear_progress();
	if (!request.output && isatty(STDOUT_FILENO))
		report.replay.progress = NULL;

	if (request.output)
		err = replace_file(request.output, writers[request.format], &report);
	else
		writers[request.format](stdout, &report);
	clear_progress();
	if (err)
		fail("cannot write %s: %s", request.output, strerror(-err));
	print_warnings(&report.warnings);
	report_close(&report);
	return EXIT_SUCCESS;
}

const struct command report_command = {
	.name = "report",
	.operands = "[FILE]",
	.summary = "Show what a trace holds",
	.options = "  --format NAME      flat (default), tree, json, folded, trace-event or svg\n"
		   "  --tree             the same as --format tree\n"
		   "  --json             the same as --format json\n"
		   "  --threads          keep threads apart\n"
		   "  --sysroot DIR      where the recording machine's programs were copied to\n"
		   "  -o, --output FILE  write there, all at once\n",
	.run = run,
};
