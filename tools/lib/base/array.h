/* SPDX-License-Identifier: MIT */
/* Arrays that grow. */
#ifndef BASE_ARRAY_H
#define BASE_ARRAY_H

#include <stddef.h>

/* Zero an array before its first use, and free "items" afterwards. */
#define ARRAY(type)                     \
	struct {                        \
		type *items;            \
		size_t count, capacity; \
	}

/*
 * Appends a zeroed item and returns its address, or null if out of memory. The address is valid
 * until the next item is appended.
 */
#define TRY_APPEND(array)                                                        \
	((__typeof__((array).items))array_append(&(array).items, &(array).count, \
						 &(array).capacity, sizeof(*(array).items)))

#define array_for_each(item, array)                            \
	for (__typeof__(*(array).items) *item = (array).items; \
	     (item) && (item) < (array).items + (array).count; (item)++)

void *array_append(void *items_address, size_t *count, size_t *capacity, size_t size);

/* A comparison function for qsort() that sorts doubles in ascending order. */
int ascending(const void *a, const void *b);

#endif
