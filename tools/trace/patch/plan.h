/* SPDX-License-Identifier: MIT */
/*
 * How the recorder learns what to patch. It has only libc, so pmcyc record reads the symbols.
 *
 * For each file that is loaded, the recorder writes a message: a note like the file's module
 * note, in a CHUNK_PATCHES whose owner says what kind. It puts the message's place into the
 * queue, and waits until the note's "answer" is not 0. That is the place of a plan, or NO_PLAN.
 */
#ifndef PATCH_PLAN_H
#define PATCH_PLAN_H

#include "trace/format.h"

enum patch_message {
	MESSAGE_LOADED = 1,
	MESSAGE_PLAN, /* from pmcyc record, and no note */
	MESSAGE_FAILED /* "low" has a function's address or 0 for all, and "high" an enum refusal */
};

#define NO_PLAN 1

/* Why a function is not patched. */
enum refusal {
	REFUSAL_NONE,
	REFUSAL_MARKED,
	REFUSAL_IFUNC,
	REFUSAL_LOADER,
	REFUSAL_GO,
	REFUSAL_RETURNS_TWICE,
	REFUSAL_NOT_CALLED,
	REFUSAL_READS_RETURN_ADDRESS,
	REFUSAL_LOOP,
	REFUSAL_IMMOVABLE,
	REFUSAL_NO_CODE,
	REFUSAL_TOO_MANY,
	/* The recorder finds these. */
	REFUSAL_CHANGED,
	REFUSAL_OUT_OF_REACH,
	REFUSAL_READ_ONLY,
	REFUSAL_LOADED_UNSEEN,
	REFUSAL_ADDRESS_SIZE,
	REFUSALS
};

enum plan_flag {
	PLAN_BTI = 1, /* the loader guards the file's code, where the CPU can */
	PLAN_SVE = 2, /* the file uses SVE registers */
	PLAN_UNANNOUNCED = 4 /* it has no start-up code that calls the recorder */
};

struct planned_patch {
	uint64_t function; /* its address in the file */
	uint32_t word; /* the instruction to replace ... */
	uint32_t before; /* ... which is the second, after this one, unless this is 0 */
};

struct plan {
	uint64_t count, flags;
	struct planned_patch patches[]; /* by address */
};

/* So that a plan fits into a chunk. */
#define PLAN_MAX_PATCHES 65000

static inline size_t plan_size(const struct plan *plan)
{
	return sizeof(*plan) + (size_t)plan->count * sizeof(*plan->patches);
}

#endif
