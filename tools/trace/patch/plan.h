/* SPDX-License-Identifier: MIT */
/*
 * A plan says what the recorder is to patch in one file. pmcyc record reads the file's symbols, and
 * puts the plan into the channel. Whenever a file is loaded, the recorder waits for its plan.
 */
#ifndef PATCH_PLAN_H
#define PATCH_PLAN_H

#include <stddef.h>
#include <stdint.h>

/* Why a function is not patched, or not all of it is recorded. */
enum refusal {
	REFUSAL_NONE,
	REFUSAL_MARKED,
	REFUSAL_IFUNC,
	REFUSAL_LOADER,
	REFUSAL_RUNTIME,
	REFUSAL_RETURNS_TWICE,
	REFUSAL_NOT_CALLED,
	REFUSAL_READS_RETURN_ADDRESS,
	REFUSAL_REPLACED,
	REFUSAL_WATCHED,
	REFUSAL_LOOP,
	REFUSAL_IMMOVABLE,
	REFUSAL_NO_CODE,
	REFUSAL_TOO_MANY,
	REFUSAL_LOADED_UNSEEN,
	REFUSAL_LOADED_LATER,
	/* These are found in the running process, and not while planning. */
	REFUSAL_CHANGED,
	REFUSAL_OUT_OF_REACH,
	REFUSAL_READ_ONLY,
	REFUSAL_ENDS_EARLY,
	REFUSALS
};

enum plan_flag {
	PLAN_BTI = 1, /* the loader enables BTI for the file's code, if the CPU has it */
	PLAN_SVE = 2, /* the file uses SVE registers */
	PLAN_UNANNOUNCED = 4 /* the file has no start-up code that calls the recorder */
};

/* What a patch is for. */
enum patch_role {
	ROLE_RECORD,
	ROLE_RETURN_ADDRESS, /* the function must see its real caller, even after a tail call */
	ROLE_CATCH, /* a statically linked C++ runtime calls this function at each catch */
	ROLE_LOADER, /* the loader calls this function whenever it has loaded or unloaded a file */
	ROLES
};

struct planned_patch {
	uint64_t function; /* its address in the file */
	uint32_t word; /* the instruction to replace */
	uint32_t before; /* the first instruction if "word" is the function's second; or 0 */
	uint64_t role;
};

struct plan {
	uint64_t count, flags;
	struct planned_patch patches[]; /* sorted by address */
};

#define PLAN_MAX_PATCHES 65000

/*
 * An origin identifies one patch, by its plan's offset in the channel and its index in that plan.
 * The index ALL_PATCHES stands for every patch of the plan.
 */
#define ALL_PATCHES UINT32_MAX

static inline uint64_t patch_origin(uint32_t place, uint32_t index)
{
	return (uint64_t)place << 32 | index;
}

static inline size_t plan_size(uint64_t count)
{
	return sizeof(struct plan) + (size_t)count * sizeof(struct planned_patch);
}

#endif
