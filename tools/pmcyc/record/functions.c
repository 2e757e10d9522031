// SPDX-License-Identifier: MIT
#include "functions.h"

#include <inttypes.h>
#include <pmcyc.h>

#include "lib/base/launch.h"
#include "lib/base/text.h"
#include "pmcyc/cli.h"
#include "trace/patch/planner.h"

static struct planner planner;

void functions_add(const char *pattern)
{
	if (!PMCYC_HAVE_COUNTER)
		fail("--function patches ARM64 code only; here, build with -finstrument-functions, or use uftrace -P or a uprobe");
	check_value("function", pattern, planner_add_pattern(&planner, pattern));
}

void functions_leave_out(const char *glob)
{
	*APPEND(planner.left_out) = glob;
}

static struct planned_file *look_at(const char *path)
{
	char resolved[PATH_MAX];

	return realpath(path, resolved) ?
		       planner_file(&planner, &(struct binary){ .path = resolved },
				    basename(path)) :
		       NULL;
}

static void look_at_library(const char *path)
{
	look_at(path);
}

/*
 * Prints a message for each pattern that has matched nothing, with "ending" after the pattern.
 * Returns true if every pattern has matched.
 */
static bool all_have_matched(const char *ending)
{
	bool all = true;

	array_for_each(pattern, planner.patterns) {
		struct error said;
		char nearest[400];

		if (pattern->matched)
			continue;
		if (pattern->file_seen)
			set_error(
				&said,
				"no function matches '%.200s'%s; the nearest names are %s. A static function needs symbols or a debug file, and an inlined one has none",
				pattern->text, ending,
				nearest_list(&pattern->nearest, nearest, sizeof(nearest)));
		else
			set_error(
				&said,
				"no file that is loaded matches '%.200s'%s; ldd lists a program's libraries",
				pattern->text, ending);
		note(said.text);
		all = false;
	}
	return all;
}

static void list_matches(void)
{
	array_for_each(file, planner.files) {
		array_for_each(match, (*file)->matches) {
			print_plain(stdout, basename((*file)->path));
			printf("\t0x%" PRIx64 "\t", match->address);
			print_plain(stdout, match->name);
			if (match->refusal)
				printf("\trefused: %s", refusal_text(match->refusal));
			else if (match->shortfall)
				printf("\tin part: %s", match->shortfall);
			putchar('\n');
		}
	}
}

void functions_check(const char *command, bool list)
{
	char path[PATH_MAX];
	const struct planned_file *program = launch_find(command, path) ? look_at(path) : NULL;
	const bool is_program = program && program->is_arm64;
	bool may_load_more = !is_program;

	if (is_program && !program->interpreter && !list)
		fail("%s is linked statically, so nothing can be loaded into it; link it dynamically, or use a uprobe (perf probe -x)",
		     command);
	if (list && !is_program)
		fail("--list needs an ARM64 program or library, and %s is %s", command,
		     program ? "not one" : "not found");
	if (is_program && program->interpreter)
		launch_list_libraries(program->interpreter, path, look_at_library);
	array_for_each(file, planner.files)
		may_load_more |= (*file)->loads_more;
	if (list) {
		array_for_each(pattern, planner.patterns) {
			if (pattern->file && strchr(pattern->file, '/'))
				look_at(pattern->file);
		}
		list_matches();
		exit(all_have_matched("") && !fflush(stdout) ? EXIT_SUCCESS : EXIT_FAILURE);
	}
	if (is_program && !all_have_matched(may_load_more ? " yet, but more may be loaded" : "") &&
	    !may_load_more)
		exit(EXIT_FAILURE);
}

struct planner *functions_planner(void)
{
	return &planner;
}

void functions_check_running(bool list)
{
	if (list)
		list_matches();
	if (!all_have_matched("") || fflush(stdout))
		exit(EXIT_FAILURE);
	if (list)
		exit(EXIT_SUCCESS);
}

const struct patcher *functions_patcher(struct channel *channel, struct gaps *gaps)
{
	static const struct patcher patcher = { planner_answer, planner_take_refusal,
						planner_take_unknown, &planner };

	planner.channel = channel;
	planner.gaps = gaps;
	return &patcher;
}

bool functions_conclude(void)
{
	size_t matched = 0, refused = 0;

	array_for_each(file, planner.files) {
		/*
		 * Count only the files that were loaded. A file without a build ID is listed twice:
		 * once from the check before the run, and once from when it was loaded.
		 */
		if (!(*file)->was_loaded)
			continue;
		matched += (*file)->matches.count;
		array_for_each(match, (*file)->matches)
			refused += match->refusal && match->refusal != REFUSAL_MARKED;
	}
	return all_have_matched("") && (!matched || refused < matched);
}
