// SPDX-License-Identifier: MIT
#include "planner.h"

#include <fnmatch.h>
#include <stdlib.h>

#include "copies.h"
#include "trace/report/names.h"

/*
 * The search for inlined calls reads a lot of DWARF, so it is skipped if more than this many
 * functions of a file match.
 */
#define MOST_SEARCHED_FOR_INLINING 200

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

/* For example, the file libz.so.1.2.13 matches libz, libz.so.1 and libz*. */
static bool names_file(const char *wanted, const char *name)
{
	const size_t length = strlen(wanted);

	return !fnmatch(wanted, name, 0) || (!strncmp(wanted, name, length) && name[length] == '.');
}

static bool applies_to(const struct pattern *pattern, const struct planned_file *file,
		       const char *soname)
{
	char resolved[PATH_MAX];

	if (!pattern->file)
		return true;
	if (strchr(pattern->file, '/'))
		return !fnmatch(pattern->file, file->path, 0) ||
		       (realpath(pattern->file, resolved) && !strcmp(resolved, file->path));
	return names_file(pattern->file, basename(file->path)) ||
	       (soname && names_file(pattern->file, soname)) ||
	       (file->link && names_file(pattern->file, file->link));
}

/*
 * The compiler's clones of a function f, such as f.constprop.0 and f.part.0, match the pattern "f"
 * too, because callers call them instead of f. f.cold does not match: it is only jumped to, and its
 * time is part of f's.
 */
static bool is_named(const char *glob, const struct symbol *symbol, const char *readable)
{
	const bool is_copy = !strstr(symbol->name, ".cold");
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

/*
 * If the symbol is to be patched, returns its readable name, which the caller must free. Otherwise
 * returns null. "applies" says for each pattern whether it applies to this file.
 */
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

	/* When several symbols have the same address, the better name comes later in the list. */
	if (last && last->address == symbol->address) {
		free(last->name);
		last->name = name;
		return;
	}
	if (plan->count < PLAN_MAX_PATCHES - MAX_HELPERS)
		refusal = plan_patch(survey, symbol, &plan->patches[plan->count]);
	plan->count += !refusal;
	*APPEND(planned->matches) =
		(struct match){ symbol->address, name, refusal, shortfall_by_name(symbol->name) };
}

static void add_helpers(struct plan *plan, struct survey *survey)
{
	size_t added = 0;

	array_for_each(symbol, survey->code->file->symbols) {
		const bool repeats =
			added && plan->patches[plan->count - 1].function == symbol->address;

		if (added < MAX_HELPERS && !repeats &&
		    plan_helper(survey, symbol, &plan->patches[plan->count])) {
			plan->count++;
			added++;
		}
	}
	qsort(plan->patches, (size_t)plan->count, sizeof(*plan->patches), by_address);
}

static void find_inlined(struct planned_file *planned, const struct code *code)
{
	struct inlining inlining = { .file = code->file };

	array_for_each(match, planned->matches) {
		if (!match->refusal && !match->shortfall)
			match->shortfall = shortfall_by_inlining(&inlining, match->address);
	}
	inlining_free(&inlining);
}

static void find_matches(struct planner *planner, struct planned_file *planned,
			 const struct code *code)
{
	bool *applies = zeroed(planner->patterns.count, sizeof(*applies)), any = false;
	struct survey survey = { .code = code };

	array_for_each(pattern, planner->patterns) {
		const bool is_meant = applies_to(pattern, planned, code->soname);
		const bool its_file = code->is_arm64 && is_meant;

		planned->is_unreadable |= is_meant && !code->file->module;
		applies[pattern - planner->patterns.items] = its_file;
		pattern->file_seen |= its_file;
		any |= its_file;
	}
	planned->plan = zeroed(1, plan_size(PLAN_MAX_PATCHES));
	array_for_each(symbol, code->file->symbols) {
		char *name = any && symbol->type != STT_NOTYPE ?
				     wanted_name(planner, applies, symbol) :
				     NULL;

		if (name)
			add_match(planned, &survey, symbol, name);
	}
	if (planned->matches.count <= MOST_SEARCHED_FOR_INLINING)
		find_inlined(planned, code);
	add_helpers(planned->plan, &survey);
	planned->plan->flags = plan_flags(&survey);
	planned->plan = or_exit(realloc(planned->plan, plan_size(planned->plan->count)));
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

static void find_landmarks(struct planned_file *planned, const struct binary_file *file)
{
	static const char *const names[LANDMARKS] = { "dlopen", "__libc_dlopen_mode", "dlerror",
						      "__errno_location", "malloc" };

	array_for_each(symbol, file->symbols) {
		for (size_t i = 0; i < LANDMARKS && symbol->type == STT_FUNC; i++) {
			/* A version may follow the name. */
			if (!strncmp(symbol->name, names[i], strlen(names[i])) &&
			    strchr("@", symbol->name[strlen(names[i])]))
				planned->landmarks[i] = symbol->address;
		}
	}
}

/*
 * Returns "link" if some pattern matches the file by that name but not by its real name. Otherwise
 * returns null.
 */
static const char *link_that_matters(const struct planner *planner, const char *path,
				     const char *link)
{
	array_for_each(pattern, planner->patterns) {
		if (pattern->file && names_file(pattern->file, link) &&
		    !names_file(pattern->file, basename(path)))
			return link;
	}
	return NULL;
}

struct planned_file *planner_file(struct planner *planner, const struct binary *binary,
				  const char *link)
{
	struct planned_file *planned;
	struct file_search search;
	struct binary_file file;
	struct code code;

	link = link_that_matters(planner, binary->path, link);
	array_for_each(known, planner->files) {
		if (!strcmp((*known)->path, binary->path) &&
		    (!link || !strcmp((*known)->link ?: "", link)) &&
		    (!binary->build_id || (!strcmp((*known)->build_id, binary->build_id) &&
					   (*known)->code_check == binary->code_check)))
			return *known;
	}
	file_search_init(&search, "");
	file = binary_open(&search, binary);
	code_open(&code, &file);
	code.is_running = planner->attaches;
	planned = *APPEND(planner->files) = zeroed(1, sizeof(*planned));
	*planned = (struct planned_file){
		.path = copy_text(binary->path),
		.build_id = binary->build_id ? copy_text(binary->build_id) : binary_build_id(&file),
		.code_check = binary->code_check,
		.link = link ? copy_text(link) : NULL,
		.interpreter = code.interpreter ? copy_text(code.interpreter) : NULL,
		.is_arm64 = code.is_arm64,
		.loads_more = loads_more(&code)
	};
	find_matches(planner, planned, &code);
	if (planner->attaches)
		find_landmarks(planned, &file);
	code_close(&code);
	binary_close(&file);
	return planned;
}

static void add_gap(const struct planner *planner, const struct planned_file *file,
		    const struct match *match, enum refusal why)
{
	const char *name = basename(file->path);

	if (why == REFUSAL_ENDS_EARLY)
		gaps_add(planner->gaps, GAP_CALLS, refusal_text(why), "the end of %.900s in %s",
			 match->name, name);
	else if (why && why != REFUSAL_MARKED)
		gaps_add(planner->gaps, GAP_FUNCTION, refusal_text(why), "%.900s in %s",
			 match->name, name);
	else if (!why && match->shortfall)
		gaps_add(planner->gaps, GAP_CALLS, match->shortfall, "%s %.900s in %s",
			 strstr(match->name, ".part.") ? "what comes before" :
							 "the inlined calls of",
			 match->name, name);
}

/* Refuses the function at this address, or all of the file's functions if "function" is 0. */
static void refuse(const struct planner *planner, struct planned_file *file, uint64_t function,
		   enum refusal why)
{
	array_for_each(match, file->matches) {
		if (match->refusal || (function && match->address != function))
			continue;
		add_gap(planner, file, match, why);
		match->refusal = why == REFUSAL_ENDS_EARLY ? REFUSAL_NONE : why;
	}
}

/*
 * Copies the plan into the channel. The first word of "plans" stays unused, so that no plan has the
 * offset 0 or NO_PLAN.
 */
static void hand_over_plan(struct planner *planner, struct planned_file *file)
{
	const size_t size = plan_size(file->plan->count);
	const uint32_t place = planner->plan_bytes ?: sizeof(uint64_t);

	if (size > PLAN_BYTES - place) {
		refuse(planner, file, 0, REFUSAL_TOO_MANY);
		return;
	}
	memcpy((char *)planner->channel->plans + place, file->plan, size);
	file->place = place;
	planner->plan_bytes = place + (uint32_t)size;
}

void planner_load(struct planner *planner, struct planned_file *file)
{
	if (file->was_loaded)
		return;
	if (file->is_unreadable)
		gaps_add(planner->gaps, GAP_LIBRARY,
			 "pmcyc record cannot read it, or it has changed since it was loaded",
			 "any function that matches in %s", file->path);
	array_for_each(match, file->matches)
		add_gap(planner, file, match, match->refusal);
	if (file->plan->count)
		hand_over_plan(planner, file);
	file->was_loaded = true;
}

void planner_refuse_unloaded(struct planner *planner, struct planned_file *file, enum refusal why)
{
	if (!file->was_loaded)
		refuse(planner, file, 0, why);
	file->was_loaded = true;
}

uint32_t planner_answer(void *context, const struct message *message, const char *path)
{
	struct planner *planner = context;
	struct note note = message->note;
	struct binary binary = binary_in(&note);
	struct planned_file *file;

	binary.path = (char *)path;
	file = planner_file(planner, &binary, message->started_as);
	planner_load(planner, file);
	return file->place ?: NO_PLAN;
}

void planner_take_refusal(void *context, uint64_t origin, uint64_t refusal)
{
	const struct planner *planner = context;
	const uint32_t index = (uint32_t)origin;

	array_for_each(each, planner->files) {
		struct planned_file *file = *each;

		if (file->place && file->place == origin >> 32 && refusal < REFUSALS &&
		    (index == ALL_PATCHES || index < file->plan->count))
			refuse(planner, file,
			       index == ALL_PATCHES ? 0 : file->plan->patches[index].function,
			       (enum refusal)refusal);
	}
}

void planner_take_unknown(void *context, const char *path)
{
	struct planned_file *file =
		planner_file(context, &(struct binary){ .path = (char *)path }, basename(path));

	planner_refuse_unloaded(context, file, REFUSAL_LOADED_UNSEEN);
}
