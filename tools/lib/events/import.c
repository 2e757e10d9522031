// SPDX-License-Identifier: MIT
/* Imports event lists into the folder where later commands look for them. */
#include "lists.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/file.h"

static void write_text(FILE *out, const void *text)
{
	fputs(text, out);
}

static bool make_folders(char *path, struct error *error)
{
	for (char *slash = path; slash; slash = strchr(slash + 1, '/')) {
		char *end = strchrnul(slash + 1, '/');
		const char saved = *end;
		bool made;

		*end = '\0';
		made = !mkdir(path, 0777) || errno == EEXIST ||
		       set_error(error, "cannot create %s: %s", path, strerror(errno));
		*end = saved;
		if (!made)
			return false;
	}
	return true;
}

/*
 * Returns the text to store for a list. A list in the kernel's format depends on other files in its
 * tree, so it is converted to one self-contained file. Other lists are copied unchanged.
 */
static char *text_to_keep(const struct event_list *list)
{
	json_t *midrs, *events, *whole;
	size_t size;
	char *text;

	if (list->format != FORMAT_KERNEL)
		return read_file(list->path, LIST_MAX_BYTES, &size);
	midrs = json_array();
	events = json_array();
	array_for_each(midr, list->midrs)
		json_array_append_new(midrs, json_integer(*midr));
	array_for_each(event, list->events)
		json_array_append_new(events, json_pack("{ss sI ss}", "name", event->name, "code",
							(json_int_t)event->code, "description",
							event->description));
	whole = json_pack("{si so so}", "pmcyc_format", 1, "midrs", midrs, "events", events);
	text = json_dumps(whole, JSON_INDENT(1));
	json_decref(whole);
	return text;
}

/*
 * Whether the list may be written to "target". That file must either not exist, or contain another
 * edition of the same list: one with the same format and the same cores.
 */
static bool may_replace(const char *target, const struct event_list *list)
{
	const enum list_format format = list->format == FORMAT_KERNEL ? FORMAT_ARM : list->format;
	struct error ignored;
	struct event_lists old;
	const struct event_list *there =
		lists_find(&old, target, (struct list_search){ 0 }, &ignored) ? old.all.items :
										NULL;
	const bool same = there && there->format == format &&
			  there->midrs.count == list->midrs.count &&
			  !memcmp(there->midrs.items, list->midrs.items,
				  list->midrs.count * sizeof(uint32_t));

	lists_free(&old);
	return same || access(target, F_OK);
}

static void choose_target(char *target, size_t size, const char *folder,
			  const struct event_list *list)
{
	const bool kernel = list->format == FORMAT_KERNEL;
	char real[PATH_MAX] = "", *name, *point;

	if (!realpath(list->path, real))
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

static bool import_one(const char *folder, struct event_list *list, struct error *error)
{
	char target[2 * PATH_MAX], *text = text_to_keep(list);
	int err = text && *text ? 0 : -ESPIPE;

	choose_target(target, sizeof(target), folder, list);
	err = err ?: replace_file(target, write_text, text);
	free(text);
	if (err == -ESPIPE)
		return set_error(error, "%s cannot be read twice; save it as a file first",
				 list->path);
	if (err)
		return set_error(error, "cannot write %s: %s", target, strerror(-err));
	free(list->path);
	list->path = strdup(target);
	return list->path || set_error(error, "out of memory");
}

static void drop_those_without_a_core(struct event_lists *lists, warning_callback skipped)
{
	size_t kept = 0, with_core = 0;
	struct error said;

	array_for_each(list, lists->all)
		with_core += list->midrs.count > 0;
	array_for_each(list, lists->all) {
		if (list->midrs.count) {
			lists->all.items[kept++] = *list;
			continue;
		}
		set_error(&said, "skipped %.900s: it does not say which core it is for",
			  list->path);
		if (with_core)
			skipped(said.text);
		list_free(list);
	}
	lists->all.count = kept;
}

bool lists_import(struct event_lists *imported, const char *path, warning_callback skipped,
		  struct error *error)
{
	char *folder;
	bool good;

	if (!lists_find(imported, path, (struct list_search){ .skipped = skipped }, error))
		return false;
	drop_those_without_a_core(imported, skipped);
	if (!imported->all.count)
		return set_error(
			error,
			"%s has no list that says which core it is for; import it from its arm64 folder, with mapfile.csv, or name it with --event-list",
			path);
	folder = lists_folder();
	if (!folder)
		return set_error(error, "set HOME or XDG_CACHE_HOME, to have a place for lists");
	good = make_folders(folder, error);
	array_for_each(list, imported->all)
		good = good && import_one(folder, list, error);
	free(folder);
	return good;
}
