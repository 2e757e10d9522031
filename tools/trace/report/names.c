// SPDX-License-Identifier: MIT
#include "names.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#include "lib/base/text.h"
#include "trace/format.h"

/* A name that is cut to fewer characters than this keeps only its start. */
#define LEAST_FOR_BOTH_ENDS 12

/*
 * "(anonymous namespace)" and the names of operators contain brackets or blanks, which must not be
 * taken for parameters or for the end of a return type. If one of these begins at "at", returns its
 * length, and otherwise 0.
 */
static size_t literal_length(const char *name, const char *at)
{
	static const char anonymous[] = "(anonymous namespace)", word[] = "operator";

	if (!strncmp(at, anonymous, strlen(anonymous)))
		return strlen(anonymous);
	if (strncmp(at, word, strlen(word)) != 0 || (at > name && !strchr(": ", at[-1])))
		return 0;
	at += strlen(word);
	if (!strncmp(at, "()", 2))
		return strlen(word) + 2;
	return strlen(word) + (*at == ' ' ? strcspn(at, "(<") : strspn(at, "<>=-!+*/%&|^~[],"));
}

void short_name(const char *name, char *brief, size_t size)
{
	size_t used = 0, depth = 0;
	bool after_parameters = false;

	for (const char *at = name; *at;) {
		const size_t literal = depth ? 0 : literal_length(name, at);

		for (size_t i = 0; i < literal && used + 1 < size; i++)
			brief[used++] = at[i];
		at += literal;
		if (literal)
			continue;
		if (*at == '<' || *at == '(') {
			after_parameters |= !depth++ && *at == '(';
		} else if (depth) {
			depth -= *at == '>' || *at == ')';
		} else if (*at == ' ' && !after_parameters) {
			/*
			 * The text before this blank was a return type, so drop it. The exception
			 * is a blank between an operator and its template arguments.
			 */
			used = at[1] == '<' ? used : 0;
		} else if (*at == ' ') {
			at += strspn(at + 1, "constvolatile& "); /* qualifiers */
		} else if (used + 1 < size) {
			brief[used++] = *at;
		}
		at++;
	}
	brief[used] = 0;
}

/* Rust writes a trait's method as <Type as Trait>::method. This turns it into Type::method. */
static void without_trait(const char *name, char *plain, size_t size)
{
	const char *as = *name == '<' ? strstr(name, " as ") : NULL;
	const char *method = *name == '<' ? strstr(as ?: name, ">::") : NULL;

	if (method)
		snprintf(plain, size, "%.*s%s", (int)((as ?: method) - name - 1), name + 1,
			 method + 1);
	else
		snprintf(plain, size, "%s", name);
}

void plain_name(const char *name, char *brief, size_t size)
{
	char plain[NAME_MAX_BYTES];

	without_trait(name, plain, sizeof(plain));
	short_name(plain, brief, size);
}

/*
 * Returns the name without its outermost scope, or null if no scope can be removed. A closure and
 * its call operator keep the name of the enclosing function.
 */
static const char *without_scope(const char *name)
{
	const char *inner = strstr(name, "::");

	return inner && inner[2] && inner[2] != '{' && strncmp(inner + 2, "operator()", 10) != 0 ?
		       inner + 2 :
		       NULL;
}

char *fitted_name(const char *name, size_t width)
{
	char brief[NAME_MAX_BYTES], *cut;
	const char *rest = name;
	size_t tail;

	if (text_width(name) > width && (strstr(name, "::") || strchr(name, '('))) {
		plain_name(name, brief, sizeof(brief));
		rest = *brief ? brief : name;
	}
	while (text_width(rest) > width && without_scope(rest))
		rest = without_scope(rest);
	if (text_width(rest) <= width)
		return strdup(rest);
	/* C names often share a prefix, such as sqlite3, so keep the end too if there is room. */
	tail = width < LEAST_FOR_BOTH_ENDS ? 0 : (width - 2) / 2;
	return asprintf(&cut, "%.*s..%s",
			(int)(text_skip(rest, width > 2 ? width - 2 - tail : 0) - rest), rest,
			text_skip(rest, text_width(rest) - tail)) < 0 ?
		       NULL :
		       cut;
}

bool name_matches(const char *pattern, const char *name)
{
	char brief[NAME_MAX_BYTES];

	if (!strcmp(pattern, name) || !fnmatch(pattern, name, 0))
		return true;
	if (!strchr(name, '('))
		return false;
	short_name(name, brief, sizeof(brief));
	return !fnmatch(pattern, brief, 0);
}
