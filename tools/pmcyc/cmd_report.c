// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <limits.h>
#include <errno.h>
#include <unistd.h>

#include "cli.h"
#include "lib/base/file.h"
#include "lib/base/units.h"
#include "show/common.h"
#include "trace/report/compare.h"
#include "trace/report/slowest.h"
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
	const char *trace, *output, *glob, *old_trace;
	char sysroot[PATH_MAX];
	enum format format;
	enum sort_key sort;
	uint64_t slowest;
	bool by_thread;
};

static void show_share_read(double share)
{
	show_progress("Reading the trace: %3.0f%%", 100 * share);
}

static bool is_trace(const char *path)
{
	FILE *file = open_regular("%s", path);
	char magic[sizeof(TRACE_MAGIC)] = "";
	const bool found = file && fgets(magic, sizeof(magic), file) && !strcmp(magic, TRACE_MAGIC);

	if (file)
		fclose(file);
	return found;
}

/* With --slowest, one operand may be a function. A program often has the name of one, so the file's content decides. */
static void take_operands(struct request *request, const char *const *operands, int count)
{
	const int names_function = request->slowest && !request->glob &&
				   (count == 2 || (count == 1 && !is_trace(operands[0])));
	const int function_at = count == 2 && is_trace(operands[0]);

	if (count > 1 + names_function)
		usage_error(
			"unexpected argument '%.100s'; report takes one trace, and another after --compare",
			operands[1]);
	if (names_function)
		request->glob = operands[function_at];
	request->trace =
		count == names_function ? DEFAULT_TRACE : operands[names_function && !function_at];
}

static void check_request(const struct request *request)
{
	if (request->output &&
	    (is_same_file(request->output, request->trace) ||
	     (request->old_trace && is_same_file(request->output, request->old_trace))))
		usage_error("--output would replace the trace itself");
	if (request->slowest && request->old_trace)
		usage_error("give --slowest or --compare, and not both");
	if ((request->slowest || request->old_trace) && request->format != FLAT &&
	    request->format != JSON)
		usage_error("--slowest and --compare give a table or JSON");
	if (request->glob && (request->format == TRACE_EVENT || request->format == SVG))
		usage_error("--function works with the formats flat, tree, json and folded");
}

static void parse(struct request *request, int argc, char **argv)
{
	static const struct option options[] = {
		{ "format", required_argument, NULL, 'f' },
		{ "json", no_argument, NULL, 'j' },
		{ "tree", no_argument, NULL, 't' },
		{ "threads", no_argument, NULL, 'p' },
		{ "sort", required_argument, NULL, 's' },
		{ "function", required_argument, NULL, 'g' },
		{ "slowest", required_argument, NULL, 'n' },
		{ "compare", required_argument, NULL, 'c' },
		{ "sysroot", required_argument, NULL, 'r' },
		{ "output", required_argument, NULL, 'O' },
		{ 0 },
	};
	static const char *const formats[] = { "flat",	      "tree", "json", "folded",
					       "trace-event", "svg",  NULL };
	static const char *const keys[] = { "self",   "total", "time", "calls",
					    "median", "max",   "name", NULL };
	const char *operands[2] = { NULL, NULL };
	int option, count = 0;

	while ((option = next_option(&report_command, argc, argv, options)) != -1) {
		if (option == OPERAND && count == 2)
			usage_error("unexpected argument '%.100s'; report takes one trace", optarg);
		if (option == OPERAND)
			operands[count++] = optarg;
		if (option == 's')
			request->sort = (enum sort_key)choose("sort", optarg, keys);
		if (option == 'n')
			check_value("slowest", optarg,
				    parse_count(optarg, &request->slowest) ?:
					    request->slowest > MAX_SLOWEST ? "the most is 10000" :
									     NULL);
		if (option == 'r' && optarg && *optarg && !realpath(optarg, request->sysroot))
			fail("--sysroot %s: %s", optarg, strerror(errno));
		if (option == 'f')
			request->format = (enum format)choose("format", optarg, formats);
		if (option == 'j' || (option == 't' && request->format != JSON))
			request->format = option == 'j' ? JSON : TREE;
		request->glob = option == 'g' ? optarg : request->glob;
		request->old_trace = option == 'c' ? optarg : request->old_trace;
		request->output = option == 'O' ? optarg : request->output;
		request->by_thread |= option == 'p';
	}
	take_operands(request, operands, count);
	check_request(request);
}

/* Returns whether a function matches. */
static bool read_trace(struct report *report, const char *path, const struct request *request)
{
	struct error error;

	if (!report_read(report, trace_descriptor_at(path), request->by_thread,
			 isatty(STDERR_FILENO) ? show_share_read : NULL, &error))
		fail("%s: %s", path, error.text);
	symbols_resolve(&report->processes, request->sysroot, &report->warnings);
	clear_progress();
	if (!request->output && isatty(STDOUT_FILENO))
		report->replay.progress = NULL;
	report_sort(report, request->sort);
	return !request->glob || report_select(report, request->glob);
}

static void show(const struct request *request, void (*writer)(FILE *, const void *),
		 const void *data)
{
	int err = 0;

	if (request->output)
		err = replace_file(request->output, writer, data);
	else
		writer(stdout, data);
	clear_progress();
	if (err)
		fail("cannot write %s: %s", request->output, strerror(-err));
}

static int run(int argc, char **argv)
{
	static void (*const writers[])(FILE *, const void *) = {
		show_flat, show_tree, show_json, show_folded, show_trace_events, show_flame_graph
	};
	static struct report report, old;
	struct request request = { 0 };
	struct comparison comparison;
	struct slowest slowest;
	bool matches;

	parse(&request, argc, argv);
	matches = request.old_trace && read_trace(&old, request.old_trace, &request);
	if (!read_trace(&report, request.trace, &request) && !matches)
		fail("no function in %s matches '%.200s'; pmcyc report lists them", request.trace,
		     request.glob);

	if (request.slowest) {
		slowest_find(&slowest, &report, (size_t)request.slowest);
		show(&request, request.format == JSON ? show_slowest_json : show_slowest, &slowest);
		slowest_free(&slowest);
	} else if (request.old_trace) {
		compare_reports(&comparison, &old, &report);
		show(&request, request.format == JSON ? show_comparison_json : show_comparison,
		     &comparison);
		free(comparison.changes.items);
		print_warnings(&old.warnings);
		report_close(&old);
	} else {
		show(&request, writers[request.format], &report);
	}
	print_warnings(&report.warnings);
	report_close(&report);
	return EXIT_SUCCESS;
}

const struct command report_command = {
	.name = "report",
	.operands = "[FUNCTION] [FILE]",
	.summary = "Show what a trace holds",
	.options =
		"  --format NAME      flat (default), tree, json, folded, trace-event or svg\n"
		"  --tree             the same as --format tree\n"
		"  --json             the same as --format json\n"
		"  --threads          keep threads apart\n"
		"  --sort KEY         self (default), total, time, calls, median, max or name\n"
		"  --function GLOB    only these functions, and the paths through them\n"
		"  --slowest N        the N single calls that took longest, of FUNCTION or of all\n"
		"  --compare OLD      each function's change from the trace OLD\n"
		"  --sysroot DIR      where the recording machine's programs were copied to\n"
		"  -o, --output FILE  write there, all at once\n",
	.run = run,
};
