/* SPDX-License-Identifier: MIT */
/* The names most like a mistyped one. */
#ifndef EVENTS_NEAREST_H
#define EVENTS_NEAREST_H

#include <stddef.h>

#define NEAREST_COUNT 3

/* Set "name" to the mistyped name, and zero the rest. */
struct nearest {
	const char *name;
	const char *best[NEAREST_COUNT];
	size_t distances[NEAREST_COUNT];
};

/* Keeps the candidate if it is among the nearest so far. The string is not copied. */
void nearest_offer(struct nearest *nearest, const char *candidate);

/* Writes the nearest names into "text", separated by commas, and returns "text". */
const char *nearest_list(const struct nearest *nearest, char *text, size_t size);

#endif
