// SPDX-License-Identifier: MIT
#include "table.h"

#include <stdlib.h>
#include <string.h>

void *or_exit(void *memory)
{
	if (!memory)
		out_of_memory();
	return memory;
}

void *zeroed(size_t count, size_t size)
{
	return or_exit(calloc(count ?: 1, size));
}

char *copy_text(const char *text)
{
	return or_exit(strdup(text));
}

void map_set(struct map *map, uint64_t key, uint32_t other, size_t value)
{
	struct map_slot *slot;

	if (2 * map->count >= map->mask) {
		struct map larger = { .count = map->count, .mask = 2 * map->mask + 1 };

		larger.mask |= 15;
		larger.slots = zeroed(larger.mask + 1, sizeof(*slot));
		for (size_t i = 0; map->slots && i <= map->mask; i++) {
			if (map->slots[i].value)
				*map_slot(&larger, map->slots[i].key, map->slots[i].other) =
					map->slots[i];
		}
		free(map->slots);
		*map = larger;
	}
	slot = map_slot(map, key, other);
	map->count += !slot->value;
	*slot = (struct map_slot){ key, other, (uint32_t)value };
}
