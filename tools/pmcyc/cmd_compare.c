// SPDX-License-Identifier: MIT
/*
 * Exit status 1 always means a regression. As with diff, any error gives 2, so this file calls
 * usage_error() where other commands call fail().
 */
#include <errno.h>
#include <math.h>
#include <strings.h>

#include "cli.h"
#include "lib/base/file.h"
#include "lib/base/units.h"
#include "show/changes.h"
#include "show/common.h"

enum {
	EXIT_REGRESSION = 1,
	EXIT_NOT_JUDGED = 3
};

enum format {
	TABLE,
	JSON,
	MARKDOWN
};

struct request {
	const char *paths[SIDES], *plot;
	enum format format;
	const char *unit;
	double limit;
};

static struct request read_options(int argc, char **argv)
{
	static const struct option options[] = {
		{ "fail-above", required_argument, NULL, 'a' },
		{ "unit", required_argument, NULL, 'u' },
		{ "format", required_argument, NULL, 'f' },
		{ "json", no_argument, NULL, 'j' },
		{ "markdown", no_argument, NULL, 'm' },
		{ "plot", required_argument, NULL, 'p' },
		WIDE_OPTION,
		{ 0 },
	};
	static const char *const formats[] = { "table", "json", "markdown", NULL };
	struct request request = { .limit = INFINITY };
	size_t paths = 0;
	int option;

	while ((option = next_option(&compare_command, argc, argv, options)) != -1) {
		if (option == OPERAND && paths == SIDES)
			usage_error(
				"with over two files, it is not clear which are old; put each side's runs into one file or one folder");
		else if (option == OPERAND)
			request.paths[paths++] = optarg;
		else if (option == 'a')
			check_value("fail-above", optarg, parse_percent(optarg, &request.limit));
		else if (option == 'u')
			request.unit = !strcasecmp(optarg, "cycles") ? "cycles" :
				       !strcasecmp(optarg, "ns")     ? "ns" :
								       optarg;
		else if (option == 'p')
			request.plot = optarg;
		else
			request.format = option == 'j' ? JSON :
					 option == 'm' ? MARKDOWN :
							 choose("format", optarg, formats);
	}
	if (paths < SIDES)
		usage_error("give the old and the new results; see pmcyc compare --help");
	for (size_t side = 0; side < SIDES && request.plot; side++) {
		if (is_same_file(request.plot, request.paths[side]))
			usage_error("--plot would overwrite the results in '%.300s'", request.plot);
	}
	return request;
}

static bool has_unit(const struct saved_side *side, const char *unit)
{
	array_for_each(benchmark, side->benchmarks) {
		array_for_each(run, benchmark->runs) {
			if (saved_figures(run, unit))
				return true;
		}
	}
	return false;
}

/*
 * Applies --fail-above. Prints a line for each benchmark that regressed, is undecided or could not
 * be judged. Returns the exit status.
 */
static int gate(const struct changes *changes)
{
	bool regressed = false, missed = false, judged = false;

	array_for_each(change, changes->all) {
		const enum outcome outcome = outcome_of(change);
		struct error said;

		if (outcome == OUTCOME_REGRESSION)
			set_error(&said, "'%.500s' is slower by over %g%%", change->name,
				  changes->limit);
		else if (outcome == OUTCOME_UNDECIDED)
			set_error(&said, "'%.300s' is undecided, at %+.1f%%: %.600s", change->name,
				  estimate_of(change)->percent, change->note);
		else
			set_error(&said, "'%.500s' was not judged: %s", change->name,
				  verdict_text(change->verdict));
		if (outcome != OUTCOME_PASS || !has_percent(change))
			note(said.text);
		regressed |= outcome == OUTCOME_REGRESSION;
		missed |= outcome == OUTCOME_UNDECIDED || change->verdict == VERDICT_SPOILED ||
			  change->verdict == VERDICT_ONLY_OLD;
		judged |= has_percent(change);
	}
	if (!changes->all.count)
		note("neither side has a benchmark");
	return regressed ? EXIT_REGRESSION : missed || !judged ? EXIT_NOT_JUDGED : EXIT_SUCCESS;
}

static int run(int argc, char **argv)
{
	const struct request request = read_options(argc, argv);
	static struct saved_side sides[SIDES];
	static struct changes changes;
	struct error error;
	int err, status;

	for (size_t side = 0; side < SIDES; side++) {
		if (!saved_read(&sides[side], request.paths[side], &error))
			usage_error("%s", error.text);
		if (request.unit && !has_unit(&sides[side], request.unit))
			usage_error(
				"--unit: no benchmark in '%.300s' has the unit '%.100s'; give cycles, ns, or an event that the suite counted with --events",
				request.paths[side], request.unit);
	}
	changes = (struct changes){ .unit = request.unit, .limit = request.limit };
	if (!changes_find(&changes, sides))
		usage_error("out of memory");

	if (request.format == JSON)
		print_json(changes_json(&changes), false);
	else
		(request.format == TABLE ? changes_print : changes_print_markdown)(&changes);
	if (fflush(stdout) || ferror(stdout))
		usage_error("cannot write the output: %s", strerror(errno));
	print_warnings(&changes.warnings);
	err = request.plot ? replace_file(request.plot, changes_plot, &changes) : 0;
	if (err)
		usage_error("cannot write %.300s: %s", request.plot, strerror(-err));

	status = isinf(request.limit) ? EXIT_SUCCESS : gate(&changes);
	changes_free(&changes);
	for (size_t side = 0; side < SIDES; side++)
		saved_free(&sides[side]);
	return status;
}

const struct command compare_command = {
	.name = "compare",
	.summary = "Compare saved benchmark results, and fail on a slowdown",
	.operands = "OLD NEW",
	.options =
		"  --fail-above PERCENT  exit with 1 if a benchmark is surely slower by more, such as 2%\n"
		"  --unit NAME           cycles, ns, or an event such as instructions; by default,\n"
		"                        cycles where they were counted\n"
		"  --format NAME         table (default), json or markdown\n"
		"  --json                the same as --format json\n"
		"  --wide                show every column, and whole names\n"
		"  --markdown            the same as --format markdown\n"
		"  --plot FILE           draw both sides' samples as SVG\n"
		"\n"
		"OLD and NEW are each a file or a folder, with one run or several\n"
		"of a pmcyc suite or of Google Benchmark.\n"
		"Exit status: 1 a slowdown; 2 a file that cannot be read, or wrong usage;\n"
		"3 with --fail-above, a benchmark that is spoiled, gone or undecided.\n",
	.run = run,
};
