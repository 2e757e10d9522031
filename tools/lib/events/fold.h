/* SPDX-License-Identifier: MIT */
/* Event names without their letter case, and with "_" for "-". */
#ifndef EVENTS_FOLD_H
#define EVENTS_FOLD_H

#include <ctype.h>
#include <pmcyc/pmu.h>

static inline char fold_letter(char letter)
{
	return letter == '-' ? '_' : letter & 0x80 ? letter : (char)tolower(letter);
}

/* A key that is equal for names that mean the same event. It may not be UTF-8. */
static inline const char *fold_name(const char *name, char key[PMCYC_EVENT_NAME_MAX + 1])
{
	size_t i = 0;

	for (; name[i] && i < PMCYC_EVENT_NAME_MAX; i++)
		key[i] = fold_letter(name[i]);
	key[i] = '\0';
	return key;
}

#endif
