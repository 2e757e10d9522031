/* SPDX-License-Identifier: MIT */
/* Whether a function can be patched without changing what the program does, and where. */
#ifndef PATCH_SAFETY_H
#define PATCH_SAFETY_H

#include "code.h"
#include "plan.h"

/* What one pass over all of a file's code finds. Zero it, and set "code". */
struct survey {
	const struct code *code;
	/* The set of function addresses whose second instruction is the target of a branch. */
	struct map second_is_target;
	bool uses_sve, done;
};

/* Fills in the patch and returns REFUSAL_NONE, or returns why the function cannot be patched. */
enum refusal plan_patch(struct survey *survey, const struct symbol *function,
			struct planned_patch *patch);

/* A file has at most this many patches that are not for recording. */
#define MAX_HELPERS 32

/*
 * Returns whether the recorder needs to patch this function for its own purposes. If so, it fills
 * in the patch.
 */
bool plan_helper(const struct survey *survey, const struct symbol *function,
		 struct planned_patch *patch);

/* The flags of the file's plan, once its patches have been planned. */
uint64_t plan_flags(const struct survey *survey);
void survey_free(struct survey *survey);

/* The reason as a sentence without a full stop, in which "it" is the function. */
const char *refusal_text(enum refusal why);

#endif
