/* SPDX-License-Identifier: MIT */
/* Arrays that grow. */
#ifndef BASE_ARRAY_H
#define BASE_ARRAY_H

#include <stddef.h>

/* Zero it first, and free "items" afterwards. */
#define ARRAY(type)                     \
	struct {                        \
		type *items;            \
		size_t count, capacity; \
	}

/* Adds a zeroed item. Gives its address, which holds until the next is added; null without memory. */
#define TRY_APPEND(array)                                                        \
	((__typeof__((array).items))array_append(&(array).items, &(array).count, \
						 &(array).capacity, sizeof(*(array).items)))

#define array_for_each(item, array)                            \
	for (__typeof__(*(array).items) *item = (array).items; \
	     (item) && (item) < (array).items + (array).count; (item)++)

void *array_append(void *items_address, size_t *count, size_t *capacity, size_t size);

/* For qsort(), on doubles. */
int ascending(const void *a, const void *b);

#endif
