/* SPDX-License-Identifier: MIT */
/* Folding of event names for comparison: letters become lower case, and "-" becomes "_". */
#ifndef EVENTS_FOLD_H
#define EVENTS_FOLD_H

#include <ctype.h>
#include <pmcyc/pmu.h>

static inline char fold_letter(char letter)
{
	return letter == '-' ? '_' : letter & 0x80 ? letter : (char)tolower(letter);
}

/*
 * Returns the folded name, which is the same for all spellings of one name. The result is not
 * necessarily valid UTF-8.
 */
static inline const char *fold_name(const char *name, char key[PMCYC_EVENT_NAME_MAX + 1])
{
	size_t i = 0;

	for (; name[i] && i < PMCYC_EVENT_NAME_MAX; i++)
		key[i] = fold_letter(name[i]);
	key[i] = '\0';
	return key;
}

#endif
