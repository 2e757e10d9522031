// SPDX-License-Identifier: MIT
#include "planner.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>

#include "trace/report/names.h"

const char *planner_add_pattern(struct planner *planner, const char *text)
{
	const size_t length = strcspn(text, "@");
	struct pattern *pattern;

	if (!length || (text[length] && !text[length + 1]))
		return "expected a glob, or GLOB@LIBRARY";
	pattern = APPEND(planner->patterns);
	*pattern = (struct pattern){ .text = text,
				     .glob = or_exit(strndup(text, length)),
				     .file = text[length] ? text + length + 1 : NULL };
	pattern->nearest.name = pattern->glob;
	return NULL;
}

/* libz.so.1.2.13 goes by libz, libz.so.1 and libz*. */
static bool names_file(const char *wanted, const char *name)
{
	const size_t length = strlen(wanted);

	return !fnmatch(wanted, name, 0) || (!strncmp(wanted, name, length) && name[length] == '.');
}

static bool applies_to(const struct pattern *pattern, const char *path, const char *soname)
{
	char resolved[PATH_MAX];

	if (!pattern->file)
		return true;
	if (strchr(pattern->file, '/'))
		return !fnmatch(pattern->file, path, 0) ||
		       (realpath(pattern->file, resolved) && !strcmp(resolved, path));
	return names_file(pattern->file, basename(path)) ||
	       (soname && names_file(pattern->file, soname));
}

/* gcc's copies of a function, such as f.constprop.0, are what its callers call. A part of one is not. */
static bool is_named(const char *glob, const struct symbol *symbol, const char *readable)
{
	const bool is_copy = !strstr(symbol->name, ".cold") && !strstr(symbol->name, ".part.");
	char plain[NAME_MAX_BYTES];

	if (!is_copy && !strchr(glob, '.') && !strchr(glob, '*'))
		return false;
	snprintf(plain, sizeof(plain), "%.*s", (int)strcspn(symbol->name, is_copy ? "@." : "@"),
		 symbol->name);
	if (name_matches(glob, readable) || !fnmatch(glob, plain, 0))
		return true;
	snprintf(plain, sizeof(plain), "%s", readable);
	*(strstr(plain, " [clone") ?: strchr(plain, 0)) = 0;
	return is_copy && name_matches(glob, plain);
}

static void offer_name(struct pattern *pattern, const char *readable)
{
	const struct nearest before = pattern->nearest;
	char brief[NAME_MAX_BYTES];

	short_name(readable, brief, sizeof(brief));
	nearest_offer(&pattern->nearest, brief);
	for (size_t i = 0; i < NEAREST_COUNT; i++) {
		if (pattern->nearest.best[i] == brief) {
			pattern->nearest.best[i] = copy_text(brief);
			free((char *)before.best[NEAREST_COUNT - 1]);
		}
	}
}

/* "applies" says which patterns are for this file. Returns the name, for the caller to free; or null. */
static char *wanted_name(struct planner *planner, const bool *applies, const struct symbol *symbol)
{
	char *readable = symbol_name(symbol);
	bool wanted = false;

	array_for_each(pattern, planner->patterns) {
		if (!applies[pattern - planner->patterns.items])
			continue;
		if (is_named(pattern->glob, symbol, readable))
			wanted = pattern->matched = true;
		else if (!pattern->matched)
			offer_name(pattern, readable);
	}
	array_for_each(glob, planner->left_out)
		wanted &= !name_matches(*glob, readable);
	if (!wanted)
		free(readable);
	return wanted ? readable : NULL;
}

static void add_match(struct planned_file *planned, struct survey *survey,
		      const struct symbol *symbol, char *name)
{
	struct match *last =
		planned->matches.count ? &planned->matches.items[planned->matches.count - 1] : NULL;
	struct plan *plan = planned->plan;
	enum refusal refusal = REFUSAL_TOO_MANY;

	/* Of aliases, the better name comes later. */
	if (last && last->address == symbol->address) {
		free(last->name);
		last->name = name;
		return;
	}
	if (plan->count < PLAN_MAX_PATCHES)
		refusal = plan_patch(survey, symbol, &plan->patches[plan->count]);
	plan->count += !refusal;
	*APPEND(planned->matches) = (struct match){ symbol->address, name, refusal };
}

static void find_matches(struct planner *planner, struct planned_file *planned,
			 const struct code *code)
{
	bool *applies = zeroed(planner->patterns.count, sizeof(*applies)), any = false;
	struct survey survey = { .code = code };

	array_for_each(pattern, planner->patterns) {
		const bool its_file =
			code->is_arm64 && applies_to(pattern, planned->path, code->soname);

		applies[pattern - planner->patterns.items] = its_file;
		pattern->file_seen |= its_file;
		any |= its_file;
	}
	planned->plan = zeroed(1, CHUNK_MAX_BODY);
	array_for_each(symbol, code->file->symbols) {
		char *name = any && symbol->type != STT_NOTYPE ?
				     wanted_name(planner, applies, symbol) :
				     NULL;

		if (name)
			add_match(planned, &survey, symbol, name);
	}
	planned->plan->flags = survey.flags;
	planned->plan = or_exit(realloc(planned->plan, plan_size(planned->plan)));
	survey_free(&survey);
	free(applies);
}

static bool loads_more(const struct code *code)
{
	static const char *const calls[] = {
		"dlopen",      "execl",	       "execle",     "execlp",	"execv",
		"execve",      "execveat",     "execvp",     "execvpe", "fexecve",
		"posix_spawn", "posix_spawnp", "popen",	     "system",	"getaddrinfo",
		"getpwnam",    "getpwuid",     "iconv_open", NULL
	};

	return code_imports(code, calls);
}

struct planned_file *planner_file(struct planner *planner, const struct binary *binary)
{
	struct planned_file *planned;
	struct file_search search;
	struct binary_file file;
	struct code code;

	array_for_each(known, planner->files) {
		if (!strcmp((*known)->path, binary->path) &&
		    (!binary->build_id || (!strcmp((*known)->build_id, binary->build_id) &&
					   (*known)->code_check == binary->code_check)))
			return *known;
	}
	file_search_init(&search, "");
	file = binary_open(&search, binary);
	code_open(&code, &file);
	planned = *APPEND(planner->files) = zeroed(1, sizeof(*planned));
	*planned = (struct planned_file){
		.path = copy_text(binary->path),
		.build_id = binary->build_id ? copy_text(binary->build_id) : binary_build_id(&file),
		.code_check = binary->code_check,
		.interpreter = code.interpreter ? copy_text(code.interpreter) : NULL,
		.is_arm64 = code.is_arm64,
		.loads_more = loads_more(&code)
	};
	find_matches(planner, planned, &code);
	code_close(&code);
	binary_close(&file);
	return planned;
}

static uint64_t place_of_plan(const struct planner *planner, struct planned_file *file)
{
	const struct chunk chunk = { .type = CHUNK_PATCHES,
				     .size = (uint32_t)plan_size(file->plan),
				     .owner = MESSAGE_PLAN };
	struct trace_header *header = &planner->trace->start->header;

	if (!file->place && file->plan->count) {
		file->place = __atomic_fetch_add(&header->end, sizeof(chunk) + chunk.size,
						 __ATOMIC_RELAXED);
		if (!write_chunk(planner->trace->working_fd, file->place, chunk, file->plan)) {
			header->error = (uint32_t)errno;
			__atomic_add_fetch(&header->lost, 1, __ATOMIC_RELAXED);
		}
	}
	return file->place ? file->place + sizeof(chunk) : NO_PLAN;
}

uint64_t planner_answer(void *context, uint64_t message, struct note *note)
{
	struct planner *planner = context;
	char *path = note->text;
	char *build_id = strsep(&path, " ");
	const struct binary binary = { path ?: build_id, build_id, note->head.module.code_offset,
				       note->head.module.code_size, note->head.module.code_check };
	struct planned_file *file = planner_file(planner, &binary);
	const uint64_t function = note->head.module.low, why = note->head.module.high;

	file->was_loaded = true;
	if (message == MESSAGE_LOADED)
		return place_of_plan(planner, file);
	array_for_each(match, file->matches) {
		if (!match->refusal && why < REFUSALS && (!function || match->address == function))
			match->refusal = (enum refusal)why;
	}
	return NO_PLAN;
}
