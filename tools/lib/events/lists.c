// SPDX-License-Identifier: MIT
#include "lists.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "lib/base/file.h"
#include "lib/base/folder.h"

struct walk {
	struct list_search search;
	struct event_lists *lists;
	struct error *error;
	/* The kernel's tree that the walk is in, if any. */
	bool in_tree;
	char top[PATH_MAX];
	struct mapfile mapfile;
	json_t *standard;
};

static bool bad_file(struct walk *walk, const char *path, const char *why)
{
	set_error(walk->error, "%s: %s", path, why);
	if (walk->search.lenient)
		walk->search.lenient(walk->error->text);
	return walk->search.lenient != NULL;
}

static char *read_list_file(const char *path, size_t *size, struct error *error)
{
	char *text = read_file(path, LIST_MAX_BYTES, size);

	if (!text)
		set_error(error, "%s",
			  errno == EFBIG ? "an event list may have at most 16 MiB" :
					   strerror(errno));
	return text;
}

static json_t *read_json(const char *path, struct error *error)
{
	size_t size;
	char *text = read_list_file(path, &size, error);
	json_t *document = text ? list_parse_json(text, size, error) : NULL;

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

static void leave_tree(struct walk *walk)
{
	mapfile_free(&walk->mapfile);
	walk->in_tree = false;
	json_object_clear(walk->standard);
}

static bool read_standard(struct walk *walk, const char *folder)
{
	struct paths paths;
	struct error why;
	bool good = list_folder(&paths, folder) || bad_file(walk, folder, strerror(errno));

	array_for_each(path, paths.all) {
		json_t *document =
			good && *path && is_json_file(*path) ? read_json(*path, &why) : json_null();

		good = good && (document || bad_file(walk, *path, why.text));
		list_add_standard(walk->standard, document);
		json_decref(document);
	}
	paths_free(&paths);
	return good;
}

/*
 * If the folder is the top of the kernel's tree of ARM lists, this sets walk->in_tree, and reads
 * the tree's mapfile and shared entries.
 */
static bool enter_tree(struct walk *walk, const char *folder)
{
	char path[PATH_MAX + 32], *text;
	struct error why;
	size_t size;

	snprintf(path, sizeof(path), "%s/mapfile.csv", folder);
	if (kind_of(path) == S_IFREG) {
		text = read_list_file(path, &size, &why);
		walk->in_tree = text && mapfile_parse(&walk->mapfile, text, &why);
		free(text);
		if (!walk->in_tree)
			return bad_file(walk, path, why.text);
	}
	snprintf(path, sizeof(path), "%s/common-and-microarch.json", folder);
	if (!walk->mapfile.rows.count && kind_of(path) != S_IFREG) {
		leave_tree(walk);
		return true;
	}
	walk->in_tree = true;
	return realpath(folder, walk->top) ? read_standard(walk, folder) :
					     bad_file(walk, folder, strerror(errno));
}

/*
 * When the user names a file or a core's folder inside the kernel's tree, the mapfile and the
 * shared entries are further up. Search the parent folders for the top of that tree.
 */
static bool enter_tree_above(struct walk *walk, const char *path)
{
	char above[PATH_MAX];
	bool good = true;

	if (!realpath(path, above))
		return true;
	for (int up = 0; up < 4 && good && !walk->in_tree; up++)
		good = enter_tree(walk, dirname(above));
	return good;
}

/*
 * A list in the kernel's format does not say which cores it is for. Add the MIDR of each row in the
 * mapfile that names the list's folder.
 */
static bool add_cores(const struct walk *walk, struct event_list *list, const char *path)
{
	char real[PATH_MAX], named[2 * PATH_MAX];

	if (!realpath(path, real))
		return true;
	if (kind_of(real) != S_IFDIR)
		dirname(real);
	array_for_each(row, walk->mapfile.rows) {
		snprintf(named, sizeof(named), "%s/%s", walk->top, row->folder);
		if (!strcmp(named, real) && !list_add_midr(list, row->midr))
			return false;
	}
	return true;
}

/* Takes ownership of "list", even on failure. */
static bool keep(struct walk *walk, struct event_list *list, const char *path)
{
	struct event_list *place = NULL;

	list->path = strdup(path);
	if (list->path && (list->format != FORMAT_KERNEL || add_cores(walk, list, path)))
		place = TRY_APPEND(walk->lists->all);
	if (place)
		*place = *list;
	else
		list_free(list);
	return place || set_error(walk->error, "out of memory");
}

/* All of one folder's files in the kernel's format, merged into a single list. */
struct merged_list {
	struct event_list list;
	bool any;
};

/* Takes ownership of "list", even on failure. */
static bool merge(struct walk *walk, struct merged_list *merged, struct event_list *list)
{
	bool good = true;

	merged->any = true;
	array_for_each(event, list->events)
		good = good &&
		       list_add_event(&merged->list, event->name, event->code, event->description);
	list_free(list);
	return good || set_error(walk->error, "out of memory");
}

/* "merged" is null if the user named this file, and not the folder that contains it. */
static bool take_file(struct walk *walk, const char *path, struct merged_list *merged)
{
	struct event_list list;
	struct error why;
	json_t *document = read_json(path, &why);
	/*
	 * Two kinds of file in a folder are skipped silently: the x86 lists that pmu-tools keeps in
	 * the same cache as ours, and JSON that is not a list, such as the schemas beside Arm's
	 * lists.
	 */
	const bool foreign =
		merged && document &&
		(list_is_for_x86(document) ?
			 walk->search.lenient != NULL :
			 !json_is_array(document) && !json_object_get(document, "events"));
	const bool converted =
		document && !foreign && list_convert(&list, document, walk->standard, &why);
	const bool no_core = merged && list_is_for_no_core(document);

	json_decref(document);
	if (no_core && walk->search.skipped) {
		set_error(&why, "skipped %.900s: it is not a core's list", path);
		walk->search.skipped(why.text);
	}
	if (!converted)
		return foreign || no_core || bad_file(walk, path, why.text);
	return merged && list.format == FORMAT_KERNEL ? merge(walk, merged, &list) :
							keep(walk, &list, path);
}

/*
 * Reads the JSON files in one folder. If "whole" is set, those in the kernel's format together
 * become one list. It is false at the top of a tree, where such files belong to no core.
 */
static bool take_files(struct walk *walk, const char *folder, bool whole)
{
	struct merged_list merged = { .list.format = FORMAT_KERNEL };
	struct paths paths;
	bool good = list_folder(&paths, folder) || bad_file(walk, folder, strerror(errno));

	array_for_each(path, paths.all) {
		if (good && *path && is_json_file(*path))
			good = take_file(walk, *path, &merged);
	}
	paths_free(&paths);
	if (good && merged.any && whole)
		return keep(walk, &merged.list, folder);
	list_free(&merged.list);
	return good;
}

/*
 * Whether to read the lists of a mapfile row. Of the rows that cover a wanted core, only the one
 * with the latest revision is read.
 */
static bool row_is_wanted(const struct walk *walk, uint32_t midr)
{
	for (size_t core = 0; core < walk->search.midr_count; core++) {
		bool best = midr_covers(midr, walk->search.midrs[core]);

		array_for_each(other, walk->mapfile.rows)
			best &= other->midr <= midr ||
				!midr_covers(other->midr, walk->search.midrs[core]);
		if (best)
			return true;
	}
	return !walk->search.midrs;
}

static bool was_taken(const struct walk *walk, size_t since, const char *path)
{
	for (size_t i = since; i < walk->lists->all.count; i++) {
		const char *taken = walk->lists->all.items[i].path;
		const size_t length = strlen(path);

		if (!strncmp(taken, path, length) &&
		    (!taken[length] || taken + length == strrchr(taken, '/')))
			return true;
	}
	return false;
}

static bool take_tree(struct walk *walk, const char *folder)
{
	bool good = take_files(walk, folder, false);
	const size_t since = walk->lists->all.count;

	array_for_each(row, walk->mapfile.rows) {
		char path[2 * PATH_MAX];

		snprintf(path, sizeof(path), "%s/%s", folder, row->folder);
		/* A missing folder is not an error, since people copy only the ones they need. */
		if (good && kind_of(path) && !was_taken(walk, since, path) &&
		    row_is_wanted(walk, row->midr))
			good = take_files(walk, path, true);
	}
	leave_tree(walk);
	return good;
}

/* NOLINTNEXTLINE(misc-no-recursion): to a fixed depth */
static bool take_folder(struct walk *walk, const char *folder, int depth)
{
	const bool inside = walk->in_tree;
	struct paths paths;
	bool good;

	if (depth > LISTS_MAX_DEPTH)
		return bad_file(
			walk, folder,
			"lists are searched for at most 6 folders deep; name a folder further down");
	if (!inside && !enter_tree(walk, folder))
		return false;
	if (!inside && walk->in_tree)
		return take_tree(walk, folder);

	good = take_files(walk, folder, true);
	list_folder(&paths, folder);
	array_for_each(path, paths.all) {
		if (good && *path && kind_of(*path) == S_IFDIR)
			good = take_folder(walk, *path, depth + 1);
	}
	paths_free(&paths);
	return good;
}

void lists_free(struct event_lists *lists)
{
	array_for_each(list, lists->all)
		list_free(list);
	free(lists->all.items);
	*lists = (struct event_lists){ 0 };
}

bool lists_find(struct event_lists *lists, const char *path, struct list_search search,
		struct error *error)
{
	struct walk walk = {
		.search = search, .lists = lists, .error = error, .standard = json_object()
	};
	char top[PATH_MAX + 32];
	bool good;

	*lists = (struct event_lists){ 0 };
	snprintf(top, sizeof(top), "%s/mapfile.csv", path);
	good = search.lenient || kind_of(top) || enter_tree_above(&walk, path);
	if (good && kind_of(path) == S_IFDIR)
		good = take_folder(&walk, path, 0);
	else if (good)
		good = take_file(&walk, path, NULL);
	leave_tree(&walk);
	json_decref(walk.standard);
	if (!good)
		lists_free(lists);
	return good;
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
