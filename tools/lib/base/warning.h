/* SPDX-License-Identifier: MIT */
/* Warnings about a result. Each one carries its remedy. */
#ifndef BASE_WARNING_H
#define BASE_WARNING_H

#include <jansson.h>
#include <stdbool.h>

#include "array.h"

struct warning {
	const char *code, *fix;
	char *message;
	bool normal; /* the warning only states a fact about a healthy machine */
	ARRAY(int) cpus; /* the CPUs that the warning concerns; may be empty */
};

/* Zero it first. */
struct warnings {
	ARRAY(struct warning) all;
};

/*
 * Adds a warning and returns it, or null if out of memory. The strings "code" and "fix" are not
 * copied.
 */
struct warning *warning_add(struct warnings *warnings, const char *code, const char *fix,
			    const char *format, ...) __attribute__((format(printf, 4, 5)));

void warnings_free(struct warnings *warnings);

/* Returns the warnings in the JSON form that all commands use. The caller owns the array. */
json_t *warnings_json(const struct warnings *warnings);

#endif
