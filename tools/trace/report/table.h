/* SPDX-License-Identifier: MIT */
/* Growable arrays and hash maps. Running out of memory ends the program. */
#ifndef REPORT_TABLE_H
#define REPORT_TABLE_H

#include <stddef.h>
#include <stdint.h>

#include "lib/base/array.h"

/* Each program that uses these tables must define this function. */
_Noreturn void out_of_memory(void);

void *or_exit(void *memory) __attribute__((returns_nonnull));
void *zeroed(size_t count, size_t size);
char *copy_text(const char *text);

/* Like TRY_APPEND(), but it calls out_of_memory() instead of returning null. */
#define APPEND(array) ((__typeof__((array).items))or_exit(TRY_APPEND(array)))

/*
 * A hash map from a pair of numbers, "key" and "other", to a value above 0. Zero the struct before
 * use, and free "slots" afterwards.
 */
struct map {
	struct map_slot {
		uint64_t key;
		uint32_t other, value;
	} * slots;
	size_t count, mask;
};

static inline struct map_slot *map_slot(const struct map *map, uint64_t key, uint32_t other)
{
	const uint64_t mixed =
		(key ^ key >> 32 ^ (uint64_t)other << 32) * UINT64_C(0x9e3779b97f4a7c15);

	for (size_t i = (size_t)(mixed ^ mixed >> 32);; i++) {
		struct map_slot *slot = &map->slots[i & map->mask];

		if (!slot->value || (slot->key == key && slot->other == other))
			return slot;
	}
}

/* Returns 0 if the pair is not in the map. */
static inline uint32_t map_get(const struct map *map, uint64_t key, uint32_t other)
{
	return map->slots ? map_slot(map, key, other)->value : 0;
}

void map_set(struct map *map, uint64_t key, uint32_t other, size_t value);

#endif
