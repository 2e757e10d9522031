// SPDX-License-Identifier: MIT
#include "lists.h"

#include <dirent.h>
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "../file.h"
#include "../warning.h"

struct walk {
	struct list_search search;
	json_t *lists;
	struct problem *problem;
	/* The kernel's tree that the walk is in, if any. */
	char top[PATH_MAX];
	json_t *rows, *standard;
};

static bool bad_file(struct walk *walk, const char *path, const char *why)
{
	refuse(walk->problem, "%s: %s", path, why);
	if (walk->search.lenient)
		walk->search.lenient(walk->problem->text);
	return walk->search.lenient != NULL;
}

static char *read_list_file(const char *path, size_t *size, struct problem *problem)
{
	char *text = read_file(path, LIST_MAX_BYTES, size);

	if (!text)
		refuse(problem, "%s",
		       errno == EFBIG ? "event lists end at 16 MiB" : strerror(errno));
	return text;
}

static json_t *read_json(const char *path, struct problem *problem)
{
	size_t size;
	char *text = read_list_file(path, &size, problem);
	json_t *document = text ? list_parse_json(text, size, problem) : NULL;

	free(text);
	return document;
}

static mode_t kind_of(const char *path)
{
	struct stat status;

	return stat(path, &status) ? 0 : status.st_mode & S_IFMT;
}

static bool is_json_file(const char *path)
{
	const char *point = strrchr(path, '.');

	return point && !strcasecmp(point, ".json") && kind_of(path) == S_IFREG;
}

/* The paths in a folder, sorted, but for hidden ones. */
static json_t *entries_of(const char *folder)
{
	struct dirent **names = NULL;
	const int count = scandir(folder, &names, NULL, alphasort);
	json_t *paths = count < 0 ? NULL : json_array();

	for (int i = 0; i < count; i++) {
		char path[PATH_MAX];

		if (names[i]->d_name[0] != '.' &&
		    snprintf(path, sizeof(path), "%s/%s", folder, names[i]->d_name) < PATH_MAX)
			json_array_append_new(paths, json_string_nocheck(path));
		free(names[i]);
	}
	free(names);
	return paths;
}

static void leave_tree(struct walk *walk)
{
	json_decref(walk->rows);
	walk->rows = NULL;
	json_object_clear(walk->standard);
}

static bool read_standard(struct walk *walk, const char *folder)
{
	json_t *paths = entries_of(folder), *path;
	struct problem why;
	bool good = true;
	size_t i;

	json_array_foreach(paths, i, path) {
		const char *file = json_string_value(path);
		json_t *document = is_json_file(file) ? read_json(file, &why) : json_null();

		good = good && (document || bad_file(walk, file, why.text));
		list_add_standard(walk->standard, document);
		json_decref(document);
	}
	json_decref(paths);
	return good;
}

/* If this is the top of the kernel's ARM lists, sets walk->rows and takes in its shared entries. */
static bool enter_tree(struct walk *walk, const char *folder)
{
	char path[PATH_MAX + 32], *text;
	struct problem why;
	size_t size;

	snprintf(path, sizeof(path), "%s/mapfile.csv", folder);
	if (kind_of(path) == S_IFREG) {
		text = read_list_file(path, &size, &why);
		walk->rows = text ? list_parse_mapfile(text, &why) : NULL;
		free(text);
		if (!walk->rows)
			return bad_file(walk, path, why.text);
	}
	snprintf(path, sizeof(path), "%s/common-and-microarch.json", folder);
	if (!json_array_size(walk->rows) && kind_of(path) != S_IFREG) {
		leave_tree(walk);
		return true;
	}
	walk->rows = walk->rows ?: json_array();
	return realpath(folder, walk->top) ? read_standard(walk, folder) :
					     bad_file(walk, folder, strerror(errno));
}

/* A file or a core's folder takes its cores and shared entries from the tree above it. */
static bool enter_tree_above(struct walk *walk, const char *path)
{
	char above[PATH_MAX];
	bool good = true;

	if (!realpath(path, above))
		return true;
	for (int up = 0; up < 4 && good && !walk->rows; up++)
		good = enter_tree(walk, dirname(above));
	return good;
}

/* Gives a list in the kernel's format the cores whose rows name its folder. */
static void add_cores(const struct walk *walk, json_t *list, const char *path)
{
	char real[PATH_MAX], named[2 * PATH_MAX];
	const json_t *row;
	size_t i;

	if (!realpath(path, real))
		return;
	if (kind_of(real) != S_IFDIR)
		dirname(real);
	json_array_foreach(walk->rows, i, row) {
		snprintf(named, sizeof(named), "%s/%s", walk->top, text_of(row, "folder"));
		if (!strcmp(named, real))
			json_array_append(json_object_get(list, "midrs"),
					  json_object_get(row, "midr"));
	}
}

static void keep(struct walk *walk, json_t *list, const char *path)
{
	if (!strcmp(text_of(list, "format"), "kernel"))
		add_cores(walk, list, path);
	json_object_set_new(list, "path", json_string_nocheck(path));
	json_array_append_new(walk->lists, list);
}

/* In the kernel's format, a file is part of its folder's list: "merged", if there is one. */
static bool take_file(struct walk *walk, const char *path, json_t **merged)
{
	struct problem why;
	json_t *document = read_json(path, &why), *list;
	/* pmu-tools keeps its x86 lists in the same cache, and Arm its schemas beside its lists. */
	const bool foreign =
		merged && document &&
		(list_is_for_x86(document) ?
			 walk->search.lenient != NULL :
			 !json_is_array(document) && !json_object_get(document, "events"));

	list = document && !foreign ? list_convert(document, walk->standard, &why) : NULL;
	json_decref(document);
	if (!list)
		return foreign || bad_file(walk, path, why.text);
	if (!merged || strcmp(text_of(list, "format"), "kernel") != 0) {
		keep(walk, list, path);
	} else if (*merged) {
		json_array_extend(json_object_get(*merged, "events"),
				  json_object_get(list, "events"));
		json_decref(list);
	} else {
		*merged = list;
	}
	return true;
}

/* "whole" is false at the top of a tree, whose files in the kernel's format are no core's. */
static bool take_files(struct walk *walk, const char *folder, bool whole)
{
	json_t *paths = entries_of(folder), *path, *merged = NULL;
	bool good = paths || bad_file(walk, folder, strerror(errno));
	size_t i;

	json_array_foreach(paths, i, path) {
		if (good && is_json_file(json_string_value(path)))
			good = take_file(walk, json_string_value(path), &merged);
	}
	json_decref(paths);
	if (merged && whole)
		keep(walk, merged, folder);
	else
		json_decref(merged);
	return good;
}

/* A row is wanted if it is the latest revision that covers a wanted core. */
static bool row_is_wanted(const struct walk *walk, uint32_t midr)
{
	for (size_t core = 0; core < walk->search.midr_count; core++) {
		bool best = midr_covers(midr, walk->search.midrs[core]);
		const json_t *row;
		size_t i;

		json_array_foreach(walk->rows, i, row) {
			const uint32_t other = (uint32_t)number_of(row, "midr");

			best &= other <= midr || !midr_covers(other, walk->search.midrs[core]);
		}
		if (best)
			return true;
	}
	return !walk->search.midrs;
}

static bool take_tree(struct walk *walk, const char *folder)
{
	json_t *done = json_object(), *row;
	bool good = take_files(walk, folder, false);
	size_t i;

	json_array_foreach(walk->rows, i, row) {
		char path[2 * PATH_MAX];

		snprintf(path, sizeof(path), "%s/%s", folder, text_of(row, "folder"));
		/* People copy just the folders that they need. */
		if (!good || json_object_get(done, text_of(row, "folder")) || !kind_of(path) ||
		    !row_is_wanted(walk, (uint32_t)number_of(row, "midr")))
			continue;
		json_object_set_new(done, text_of(row, "folder"), json_true());
		good = take_files(walk, path, true);
	}
	json_decref(done);
	leave_tree(walk);
	return good;
}

/* NOLINTNEXTLINE(misc-no-recursion): to a fixed depth */
static bool take_folder(struct walk *walk, const char *folder, int depth)
{
	const bool inside = walk->rows;
	json_t *paths, *path;
	bool good;
	size_t i;

	if (depth > LISTS_MAX_DEPTH)
		return bad_file(walk, folder,
				"folders of lists end at 6 deep; name one further down");
	if (!inside && !enter_tree(walk, folder))
		return false;
	if (!inside && walk->rows)
		return take_tree(walk, folder);

	good = take_files(walk, folder, true);
	paths = entries_of(folder);
	json_array_foreach(paths, i, path) {
		if (good && kind_of(json_string_value(path)) == S_IFDIR)
			good = take_folder(walk, json_string_value(path), depth + 1);
	}
	json_decref(paths);
	return good;
}

json_t *lists_find(const char *path, struct list_search search, struct problem *problem)
{
	struct walk walk = { .search = search,
			     .lists = json_array(),
			     .problem = problem,
			     .standard = json_object() };
	char top[PATH_MAX + 32];
	bool good;

	snprintf(top, sizeof(top), "%s/mapfile.csv", path);
	good = search.lenient || kind_of(top) || enter_tree_above(&walk, path);
	if (good && kind_of(path) == S_IFDIR)
		good = take_folder(&walk, path, 0);
	else if (good)
		good = take_file(&walk, path, NULL);
	leave_tree(&walk);
	json_decref(walk.standard);
	if (good)
		return walk.lists;
	json_decref(walk.lists);
	return NULL;
}

char *lists_folder(void)
{
	const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
	char *folder = NULL;

	if (cache && *cache)
		return asprintf(&folder, "%s/pmu-events", cache) < 0 ? NULL : folder;
	return !home || !*home || asprintf(&folder, "%s/.cache/pmu-events", home) < 0 ? NULL :
											folder;
}
