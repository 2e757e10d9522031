/* SPDX-License-Identifier: MIT */
/* The names of functions, as people type and read them. */
#ifndef REPORT_NAMES_H
#define REPORT_NAMES_H

#include <stdbool.h>
#include <stddef.h>

/* A C++ name without its return type, template arguments and parameters: app::Queue::push. */
void short_name(const char *name, char *brief, size_t size);

/* Like short_name(), but the method of a Rust trait keeps its type: Queue::drop. */
void plain_name(const char *name, char *brief, size_t size);

/*
 * Shortens a name to at most "width" characters. It drops the parameters and template arguments
 * first, then the outer scopes, and then the middle of what is left. The caller frees the result,
 * which is null if memory has run out.
 */
char *fitted_name(const char *name, size_t width);

/* Whether the pattern equals the name, or is a glob that matches the name or its short_name(). */
bool name_matches(const char *pattern, const char *name);

#endif
