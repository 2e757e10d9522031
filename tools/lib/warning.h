/* SPDX-License-Identifier: MIT */
/* Warnings: JSON objects with a code, a message and the fix, and how they print. */
#ifndef WARNING_H
#define WARNING_H

#include <jansson.h>
#include <stdbool.h>

/* Appends a warning to a JSON array, and returns it. */
json_t *warning_add(json_t *warnings, const char *code, const char *fix, const char *format, ...)
	__attribute__((format(printf, 4, 5)));

/* The text of an object's member; empty if there is none. */
const char *text_of(const json_t *object, const char *key);

/* Likewise its number, or 0. */
double number_of(const json_t *object, const char *key);

/* Whether it only states a fact about a healthy machine. */
bool warning_is_normal(const json_t *warning);

/* All but the normal ones, to stderr. */
void warnings_print(const json_t *warnings);

#endif
