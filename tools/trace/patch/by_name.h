/* SPDX-License-Identifier: MIT */
/* Functions that must not be patched, and can be recognised only by their name or their file. */
#ifndef PATCH_BY_NAME_H
#define PATCH_BY_NAME_H

#include "code.h"
#include "plan.h"

/* Whether the function's behaviour depends on its caller, as dlopen()'s search path does. */
bool looks_at_its_caller(const char *symbol);

/*
 * Some functions are patched for the recorder's own needs, whether or not they match a pattern.
 * Returns the role of such a function, and ROLE_RECORD for all others.
 */
enum patch_role role_by_name(const struct code *code, const char *symbol);

enum refusal judge_by_name(const struct code *code, const char *symbol);

#endif
