/* SPDX-License-Identifier: MIT */
/* What a user should know about a result, each time with the remedy. */
#ifndef BASE_WARNING_H
#define BASE_WARNING_H

#include <jansson.h>
#include <stdbool.h>

#include "array.h"

struct warning {
	const char *code, *fix;
	char *message;
	bool normal; /* it only states a fact about a healthy machine */
	ARRAY(int) cpus; /* that it concerns; may be empty */
};

/* Zero it first. */
struct warnings {
	ARRAY(struct warning) all;
};

/* The code and the fix are not copied. Returns the warning, or null without memory. */
struct warning *warning_add(struct warnings *warnings, const char *code, const char *fix,
			    const char *format, ...) __attribute__((format(printf, 4, 5)));

void warnings_free(struct warnings *warnings);

/* As every command's JSON has them. The caller owns the array. */
json_t *warnings_json(const struct warnings *warnings);

#endif
