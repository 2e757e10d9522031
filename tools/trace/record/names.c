// SPDX-License-Identifier: MIT
/* A name's number is a hash of its text, so every process agrees on it without asking. */
#include "stream.h"

#define WRITTEN 8192

static uint64_t written[WRITTEN];

uint64_t name_number(enum mark_kind kind, const char *text)
{
	const size_t length = strnlen(text, NAME_MAX_BYTES - 1);
	const uint64_t number = LOW_BITS(checksum(text, length) + (uint64_t)kind, VALUE_BITS) ?: 1;
	uint64_t *pair = &written[number % WRITTEN & ~UINT64_C(1)];
	struct guard saved;

	if (process_is_loaded && __atomic_load_n(&pair[0], __ATOMIC_RELAXED) != number &&
	    __atomic_load_n(&pair[1], __ATOMIC_RELAXED) != number && guard_enter(&saved)) {
		const struct note_head note = { .name.kind = kind };

		note_write(CHUNK_NAME, number, &note, text, length);
		__atomic_store_n(&pair[pair[0] != 0], number, __ATOMIC_RELAXED);
		guard_leave(&saved);
	}
	return number;
}
