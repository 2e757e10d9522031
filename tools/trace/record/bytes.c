// SPDX-License-Identifier: MIT
/*
 * String and memory functions that do not use the C library. "volatile" keeps the compiler from
 * turning these loops back into library calls.
 */
#include "bare.h"

/* The compiler calls these two for large structures. */
__asm__(".hidden memcpy, memset");

void *memcpy(void *restrict to, const void *restrict from, size_t size)
{
	for (size_t i = 0; i < size; i++)
		((volatile char *)to)[i] = ((const char *)from)[i];
	return to;
}

void *memset(void *to, int value, size_t size)
{
	for (size_t i = 0; i < size; i++)
		((volatile char *)to)[i] = (char)value;
	return to;
}

size_t text_length(const char *text, size_t most)
{
	size_t length = 0;

	while (length < most && ((const volatile char *)text)[length])
		length++;
	return length;
}

char *text_copy(char *to, const char *end, const char *from)
{
	while (to + 1 < end && *(const volatile char *)from)
		*to++ = *from++;
	*to = '\0';
	return to;
}

const char *text_after(const char *text, const char *prefix)
{
	for (; *prefix; prefix++) {
		if (*text++ != *prefix)
			return NULL;
	}
	return text;
}

bool text_equals(const char *text, const char *other)
{
	const char *rest = text_after(text, other);

	return rest && !*rest;
}
