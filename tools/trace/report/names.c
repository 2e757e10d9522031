// SPDX-License-Identifier: MIT
#include "names.h"

#include <fnmatch.h>
#include <string.h>

#include "trace/format.h"

/* The length of what begins here and only looks like brackets or like the end of a return type. */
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
			/* Before it was a return type, unless template arguments of an operator follow. */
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
