// SPDX-License-Identifier: MIT
#include "record_functions.h"

#include <inttypes.h>
#include <pmcyc.h>

#include "cli.h"
#include "lib/base/launch.h"
#include "lib/base/text.h"
#include "trace/patch/planner.h"

#define MAX_NAMED_REFUSALS 10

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
		       planner_file(&planner, &(struct binary){ .path = resolved }) :
		       NULL;
}

static void look_at_library(const char *path)
{
	look_at(path);
}

/* Says so, with "ending", of each pattern that has matched nothing. Returns whether there is none. */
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
			printf("%s%s\n", match->refusal ? "\trefused: " : "",
			       refusal_text(match->refusal));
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
		     program ? "none" : "not found");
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

void functions_serve(struct helper *helper)
{
	planner.trace = helper->files;
	helper->answer = planner_answer;
	helper->context = &planner;
}

bool functions_conclude(void)
{
	size_t matched = 0, refused = 0;
	struct error said;

	array_for_each(file, planner.files) {
		/* One without a build ID has been looked at twice. */
		if (!(*file)->was_loaded)
			continue;
		matched += (*file)->matches.count;
		array_for_each(match, (*file)->matches) {
			if (!match->refusal || match->refusal == REFUSAL_MARKED ||
			    ++refused > MAX_NAMED_REFUSALS)
				continue;
			set_error(&said, "not recorded: %.500s in %s: %s", match->name,
				  basename((*file)->path), refusal_text(match->refusal));
			note(said.text);
		}
	}
	if (refused > MAX_NAMED_REFUSALS) {
		set_error(&said, "not recorded: %zu of %zu functions in all; --list names them",
			  refused, matched);
		note(said.text);
	}
	return all_have_matched("") && (!matched || refused < matched);
}
