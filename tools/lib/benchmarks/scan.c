// SPDX-License-Identifier: MIT
/* Finds the JSON documents of results among a program's other output, in linear time. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "document.h"
#include "lib/base/file.h"
#include "lib/base/folder.h"

#define MAX_FILE_MIB 256
#define BLANKS " \t\r\n"
#define WORD "benchmarks"

static const char *after_blanks(const char *text)
{
	return text + strspn(text, BLANKS);
}

static bool begins_with(const char *text, const char *start)
{
	return !strncmp(text, start, strlen(start));
}

/* Google Benchmark writes NaN and Infinity, which JSON forbids. Replace each with null in place. */
static void mend_numbers(char *text, const char *end)
{
	static const char *const words[] = { "NaN", "-NaN", "Infinity", "-Infinity" };

	for (char *at = text; (at = memmem(at, (size_t)(end - at), "\": ", 3)); at += 3) {
		for (size_t i = 0; i < sizeof(words) / sizeof(*words); i++) {
			if (at == text || at[-1] == '\\' || !begins_with(at + 3, words[i]))
				continue;
			memset(at + 3, ' ', strlen(words[i]));
			memcpy(at + 2, "null", 4); /* NOLINT(bugprone-not-null-terminated-result) */
		}
	}
}

/* Whether this brace may begin a document of results, whatever order its keys are in. */
static bool may_begin_results(const char *brace)
{
	static const char *const keys[] = { "\"format\"",    "\"benchmarks\"", "\"context\"",
					    "\"process\"",   "\"program\"",    "\"machine\"",
					    "\"comparison\"" };
	const char *key = after_blanks(brace + 1);

	for (size_t i = 0; *key == '"' && i < sizeof(keys) / sizeof(*keys); i++) {
		if (!strncmp(key, keys[i], strnlen(key, strlen(keys[i]))))
			return true;
	}
	return false;
}

/*
 * Whether this brace certainly begins a document of results. Its first key must be one that comes
 * first in the results as they are printed, or after their keys have been sorted.
 */
static bool surely_begins_results(const char *brace)
{
	const char *key = after_blanks(brace + 1);

	return !strncmp(key, "\"format\"", strnlen(key, strlen("\"format\""))) ||
	       begins_with(key, "\"" WORD "\"") || begins_with(key, "\"context\": {");
}

/* Finds a list of benchmarks, even one that is quoted within a string. */
static const char *find_list(const char *at, const char *end)
{
	for (; (at = memmem(at, (size_t)(end - at), WORD, strlen(WORD))); at++) {
		const char *quote = at + strlen(WORD) + (at[strlen(WORD)] == '\\');
		const char *colon = *quote == '"' ? after_blanks(quote + 1) : "";
		const char *list = *colon == ':' ? after_blanks(colon + 1) : "";

		if (*list == '[' && strchr("{\\", *after_blanks(list + 1)))
			return at;
	}
	return NULL;
}

/*
 * Checks that text which is about to be skipped contains no results. If it does contain some, this
 * sets the error and returns their position. Otherwise it returns null.
 */
static const char *find_unread_results(const char *from, const char *to, struct error *error)
{
	static const struct {
		const char *sign;
		size_t size;
		const char *cause;
	} encodings[] = {
		{ "b\0e\0n\0c\0h\0m\0a\0r\0k\0s", 19, "in UTF-16; save them in UTF-8" },
		{ "b\0\0\0e\0\0\0n\0\0\0c\0\0\0h", 17, "in UTF-32; save them in UTF-8" },
		{ "\037\213\010", 3, "compressed with gzip; unpack them first" },
	};
	const char *at = find_list(from, to);

	if (at) {
		set_error(
			error,
			"this list of benchmarks cannot be read: its beginning is missing, it is inside a quoted string, or it is neither bench.h's nor Google Benchmark's");
		return at;
	}
	for (size_t i = 0; !at && i < sizeof(encodings) / sizeof(*encodings); i++) {
		at = memmem(from, (size_t)(to - from), encodings[i].sign, encodings[i].size);
		if (at)
			set_error(error, "these results are %s", encodings[i].cause);
	}
	return at;
}

struct scan {
	struct document document;
	const char *counted; /* lines have been counted up to here, giving document.line */
	const char *unread; /* the end of the last document */
};

static void count_lines(struct scan *scan, const char *to)
{
	for (; scan->counted < to; scan->counted++)
		scan->document.line += *scan->counted == '\n';
}

static bool pass_over(struct scan *scan, const char *to)
{
	const char *results = find_unread_results(scan->unread, to, scan->document.error);

	count_lines(scan, results ?: to);
	return !results;
}

/*
 * Reads the document that begins at this brace, if there is one. Returns where the search should
 * continue, or null after an error.
 */
static const char *read_at(struct scan *scan, const char *brace, const char *end)
{
	struct document *document = &scan->document;
	json_error_t where;
	json_t *root = json_loadb(brace, (size_t)(end - brace),
				  JSON_DISABLE_EOF_CHECK | JSON_DECODE_INT_AS_REAL, &where);
	const json_t *list = json_object_get(root, WORD);
	const bool is_own = json_is_array(list) && json_object_get(root, "format");
	const bool is_googles =
		json_is_array(list) && (json_is_object(json_object_get(root, "context")) ||
					json_object_get(json_array_get(list, 0), "real_time"));
	bool fine = true;

	document->root = root;
	if (is_own || is_googles) {
		document->side->documents++;
		fine = pass_over(scan, brace) &&
		       (is_own ? read_own_document : read_google_document)(document);
		scan->unread = brace + where.position;
	} else if (!root && surely_begins_results(brace)) {
		fine = pass_over(scan, brace) &&
		       set_error(document->error, "the results are cut short or damaged: %s",
				 where.text);
	}
	json_decref(root);
	/* The last byte that the parser read may be the opening brace of the next document. */
	return !fine ? NULL : brace + (where.position > 2 ? where.position - 1 : 1);
}

bool saved_parse(struct saved_side *side, const char *file, char *text, size_t size,
		 struct error *error)
{
	struct error cause;
	struct scan scan = { { side, NULL, file, 1, json_object(), &cause }, text, text };
	const char *at = text, *brace, *const end = text + size;
	const size_t before = side->documents;

	mend_numbers(text, end);
	while (at && (brace = memchr(at, '{', (size_t)(end - at))))
		at = may_begin_results(brace) ? read_at(&scan, brace, end) : brace + 1;
	json_decref(scan.document.processes);
	if (!at || !pass_over(&scan, end))
		return set_error(error, "line %zu: %.900s", scan.document.line, cause.text);
	return side->documents > before ||
	       set_error(
		       error,
		       "it has no results as JSON in UTF-8; a suite prints them with --json, and Google Benchmark with --benchmark_format=json");
}

static bool read_one(struct saved_side *side, const char *path, struct error *error)
{
	size_t size;
	char *text = read_file(strcmp(path, "-") != 0 ? path : "/dev/stdin",
			       (size_t)MAX_FILE_MIB << 20, &size);
	struct error cause;
	bool fine;

	if (!text && errno == EFBIG)
		return set_error(error, "%.300s: it is over %d MiB; give a folder of smaller files",
				 path, MAX_FILE_MIB);
	if (!text)
		return set_error(error, "%.300s: %s", path, strerror(errno));
	fine = saved_parse(side, path, text, size, &cause);
	free(text);
	return fine || set_error(error, "%.300s: %.700s", path, cause.text);
}

bool saved_read(struct saved_side *side, const char *path, struct error *error)
{
	struct paths paths = { 0 };
	struct stat status;
	bool fine = true, found = false;

	if (stat(path, &status) || !S_ISDIR(status.st_mode))
		return read_one(side, path, error);
	if (!list_folder(&paths, path))
		fine = set_error(error, "%.300s: %s", path, strerror(errno));
	array_for_each(file, paths.all) {
		if (!fine || (!stat(*file, &status) && !S_ISREG(status.st_mode)))
			continue;
		found = true;
		fine = read_one(side, *file, error);
	}
	paths_free(&paths);
	return fine && (found || set_error(error, "%.300s: the folder has no files", path));
}
