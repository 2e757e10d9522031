// SPDX-License-Identifier: MIT
/* Putting event lists where they are found from then on. */
#include "lists.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../file.h"
#include "../text.h"
#include "../warning.h"

static void write_text(FILE *out, const void *text)
{
	fputs(text, out);
}

static bool make_folders(char *path, struct problem *problem)
{
	for (char *slash = path; slash; slash = strchr(slash + 1, '/')) {
		char *end = strchrnul(slash + 1, '/');
		const char saved = *end;
		bool made;

		*end = '\0';
		made = !mkdir(path, 0777) || errno == EEXIST ||
		       refuse(problem, "cannot create %s: %s", path, strerror(errno));
		*end = saved;
		if (!made)
			return false;
	}
	return true;
}

/* The kernel's lists lean on their tree, so each becomes one file that says everything. */
static char *text_to_keep(const json_t *list)
{
	json_t *whole;
	size_t size;
	char *text;

	if (strcmp(text_of(list, "format"), "kernel") != 0)
		return read_file(text_of(list, "path"), LIST_MAX_BYTES, &size);
	whole = json_pack("{si sO sO}", "pmcyc_format", 1, "midrs", json_object_get(list, "midrs"),
			  "events", json_object_get(list, "events"));
	text = json_dumps(whole, JSON_INDENT(1));
	json_decref(whole);
	return text;
}

/* Whether a file is absent, or is another edition of this list, which may replace it. */
static bool may_replace(const char *target, const json_t *list)
{
	struct problem ignored;
	json_t *old = lists_find(target, (struct list_search){ 0 }, &ignored);
	const json_t *there = json_array_get(old, 0);
	const char *format =
		strcmp(text_of(list, "format"), "kernel") ? text_of(list, "format") : "arm";
	const bool same =
		!strcmp(text_of(there, "format"), format) &&
		json_equal(json_object_get(there, "midrs"), json_object_get(list, "midrs"));

	json_decref(old);
	return same || access(target, F_OK);
}

static void choose_target(char *target, size_t size, const char *folder, const json_t *list)
{
	const bool kernel = !strcmp(text_of(list, "format"), "kernel");
	char real[PATH_MAX] = "", *name, *point;

	if (!realpath(text_of(list, "path"), real))
		strcpy(real, "/list"); /* NOLINT(clang-analyzer-security.insecureAPI.strcpy) */
	name = strrchr(real, '/') + 1;
	point = strrchr(name, '.');
	if (point && !strcasecmp(point, ".json"))
		*point = '\0';
	name += strspn(name, ".");
	snprintf(target, size, "%s/%s%s.json", folder, kernel ? "kernel-" : "", name);
	for (int copy = 2; copy < 1000 && !may_replace(target, list); copy++)
		snprintf(target, size, "%s/%s%s-%d.json", folder, kernel ? "kernel-" : "", name,
			 copy);
}

static bool import_one(const char *folder, const json_t *list, json_t *done,
		       struct problem *problem)
{
	char target[2 * PATH_MAX], *text = text_to_keep(list);
	int err = text && *text ? 0 : -ESPIPE;

	choose_target(target, sizeof(target), folder, list);
	err = err ?: replace_file(target, write_text, text);
	free(text);
	if (err == -ESPIPE)
		return refuse(problem, "%s cannot be read twice; save it as a file first",
			      text_of(list, "path"));
	if (err)
		return refuse(problem, "cannot write %s: %s", target, strerror(-err));
	json_array_append_new(
		done, json_pack("{so sO sI}", "file", json_text(target), "midrs",
				json_object_get(list, "midrs"), "events",
				(json_int_t)json_array_size(json_object_get(list, "events"))));
	return true;
}

json_t *lists_import(const char *path, struct problem *problem)
{
	json_t *lists = lists_find(path, (struct list_search){ 0 }, problem), *done = json_array(),
	       *list;
	char *folder = lists_folder();
	bool good =
		lists && (folder ||
			  refuse(problem, "set HOME or XDG_CACHE_HOME, to have a place for lists"));
	size_t i;

	json_array_foreach(lists, i, list) {
		if (good && json_array_size(json_object_get(list, "midrs")))
			good = make_folders(folder, problem) &&
			       import_one(folder, list, done, problem);
	}
	if (good && !json_array_size(done))
		good = refuse(
			problem,
			"%s has no list that says which core it is for; import it from its arm64 folder, with mapfile.csv, or name it with --event-list",
			path);
	free(folder);
	json_decref(lists);
	if (good)
		return done;
	json_decref(done);
	return NULL;
}
