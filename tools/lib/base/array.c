// SPDX-License-Identifier: MIT
#include "array.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

void *array_append(void *items_address, size_t *count, size_t *capacity, size_t size)
{
	char *items;

	memcpy(&items, items_address, sizeof(items));
	if (*count == *capacity) {
		/* The count is limited so that callers can store an index in 32 bits. */
		items = *count < UINT32_MAX / 2 ? reallocarray(items, 2 * *count + 4, size) : NULL;
		if (!items)
			return NULL;
		*capacity = 2 * *count + 4;
		memcpy(items_address, &items, sizeof(items));
	}
	return memset(items + (*count)++ * size, 0, size);
}

int ascending(const void *a, const void *b)
{
	const double x = *(const double *)a, y = *(const double *)b;

	return (x > y) - (x < y);
}
