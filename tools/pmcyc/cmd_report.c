// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <limits.h>
#include <errno.h>
#include <unistd.h>

#include "cli.h"
#include "lib/base/file.h"
#include "lib/base/units.h"
#include "show/common.h"
#include "show/trace/report.h"
#include "trace/report/costly.h"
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
	const char *trace, *output, *glob, *old_trace, *plot;
	char sysroot[PATH_MAX];
	enum format format;
	enum sort_key sort;
	uint64_t slowest;
	bool by_thread, histogram;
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

/*
 * With --slowest, an operand may be either a function or the trace. A file may have the same name
 * as a function, as a program often does. So an operand counts as the trace only if the file's
 * content is a trace.
 */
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
	if (request->plot && is_same_file(request->plot, request->trace))
		usage_error("--plot would replace the trace itself");
	if (request->slowest && request->old_trace)
		usage_error("give --slowest or --compare, and not both");
	if (request->histogram && (request->slowest || request->old_trace || request->by_thread))
		usage_error("--histogram does not go with --slowest, --compare or --threads");
	if (request->histogram && request->format != FLAT && request->format != JSON &&
	    request->format != SVG)
		usage_error("--histogram gives a table, JSON or SVG");
	if (request->plot && !request->histogram)
		usage_error(
			"--plot draws what --histogram shows; for a flame graph, use --format svg");
	if ((request->slowest || request->old_trace) && request->format != FLAT &&
	    request->format != JSON)
		usage_error("--slowest and --compare give a table or JSON");
	if (request->glob && !request->histogram &&
	    (request->format == TRACE_EVENT || request->format == SVG))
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
		{ "histogram", required_argument, NULL, 'b' },
		{ "plot", required_argument, NULL, 'l' },
		{ "compare", required_argument, NULL, 'c' },
		{ "sysroot", required_argument, NULL, 'r' },
		{ "output", required_argument, NULL, 'O' },
		WIDE_OPTION,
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
		request->glob = option == 'g' || option == 'b' ? optarg : request->glob;
		request->histogram |= option == 'b';
		request->plot = option == 'l' ? optarg : request->plot;
		request->old_trace = option == 'c' ? optarg : request->old_trace;
		request->output = option == 'O' ? optarg : request->output;
		request->by_thread |= option == 'p';
	}
	take_operands(request, operands, count);
	check_request(request);
}

/* Keeps the warnings that do not affect this view from being printed. They stay in the JSON. */
static void quieten_warnings(struct report *report, const struct request *request)
{
	const bool shows_one_call_each = request->slowest || request->histogram;
	const bool shows_lines =
		!shows_one_call_each && !request->old_trace &&
		(request->format == SVG || (request->format <= TREE && tables_are_wide));
	const struct filter_counts *filter = &report->processes.filter;

	array_for_each(warning, report->warnings.all) {
		warning->normal |= !strcmp(warning->code, "no-dwarf") && !shows_lines;
		warning->normal |= !strcmp(warning->code, "filtered") && shows_one_call_each &&
				   !filter->for_size && !filter->deeper;
	}
}

/*
 * Both traces of a comparison often have the same warning. This keeps it from being printed twice.
 */
static void quieten_repeats(struct warnings *warnings, const struct warnings *others)
{
	array_for_each(warning, warnings->all) {
		array_for_each(other, others->all)
			warning->normal |= !strcmp(warning->message, other->message);
	}
}

/* Folded stacks have no place to mark an uncertain figure, so a warning names the worst one. */
static void warn_of_shrunken_path(struct report *report)
{
	char *clause = describe_shrunken_path(report);

	if (clause)
		warning_add(
			&report->warnings, "uncertain-share",
			"run pmcyc report without --format, and follow the advice below its table",
			"%s", clause);
	free(clause);
}

/* Reads a trace, or exits. Returns false if a glob was given and no function matches it. */
static bool read_trace(struct report *report, const char *path, const struct request *request)
{
	struct error error;

	if (!report_read(report, trace_descriptor_at(path), request->by_thread,
			 isatty(STDERR_FILENO) ? show_share_read : NULL, &error))
		fail("%s: %s", path, error.text);
	symbols_resolve(&report->processes, request->sysroot, &report->warnings);
	quieten_warnings(report, request);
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
		slowest_find(&slowest, &report, (size_t)request.slowest, request.glob);
		show(&request, request.format == JSON ? show_slowest_json : show_slowest, &slowest);
		slowest_free(&slowest);
	} else if (request.histogram) {
		show(&request,
		     request.format == SVG  ? show_histograms_plot :
		     request.format == JSON ? show_histograms_json :
					      show_histograms,
		     &report);
		if (request.plot)
			show(&(struct request){ .output = request.plot }, show_histograms_plot,
			     &report);
	} else if (request.old_trace) {
		compare_reports(&comparison, &old, &report);
		show(&request, request.format == JSON ? show_comparison_json : show_comparison,
		     &comparison);
		free(comparison.changes.items);
		quieten_repeats(&old.warnings, &report.warnings);
		print_warnings(&old.warnings);
		report_close(&old);
	} else {
		show(&request, writers[request.format], &report);
		if (request.format == FOLDED)
			warn_of_shrunken_path(&report);
	}
	print_warnings(&report.warnings);
	report_close(&report);
	return EXIT_SUCCESS;
}

const struct command report_command = {
	.name = "report",
	.operands = "[FUNCTION] [FILE]",
	.summary = "Show a recording's functions, slowest calls or flame graph",
	.options =
		"  --format NAME      flat (default), tree, json, folded, trace-event or svg\n"
		"  --tree             the same as --format tree\n"
		"  --json             the same as --format json\n"
		"  --wide             show every column, and whole names\n"
		"  --threads          keep threads apart\n"
		"  --sort KEY         self (default), total, time, calls, median, max or name\n"
		"  --function GLOB    only these functions, and the paths through them\n"
		"  --slowest N        the N single calls that took longest, of FUNCTION or of all\n"
		"  --histogram GLOB   how the times of these functions' calls are distributed\n"
		"  --plot FILE        with --histogram: draw that as SVG, with the times over the recording\n"
		"  --compare OLD      each function's change from the trace OLD\n"
		"  --sysroot DIR      where the recording machine's programs were copied to\n"
		"  -o, --output FILE  write to FILE, replacing it atomically\n",
	.run = run,
};
