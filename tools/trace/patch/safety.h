/* SPDX-License-Identifier: MIT */
/* Whether a function can be patched without changing what the program does, and where. */
#ifndef PATCH_SAFETY_H
#define PATCH_SAFETY_H

#include "code.h"
#include "plan.h"

/* What one pass over all of a file's code finds. Zero it, and set "code". */
struct survey {
	const struct code *code;
	struct map
		second_is_target; /* for a function's address: something jumps to its second instruction */
	uint64_t flags; /* of its plan */
	bool done;
};

/* Fills in the patch, unless it returns a reason. */
enum refusal plan_patch(struct survey *survey, const struct symbol *function,
			struct planned_patch *patch);
void survey_free(struct survey *survey);

/* A sentence without its full stop, about "it". */
const char *refusal_text(enum refusal why);

#endif
