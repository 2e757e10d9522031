/* SPDX-License-Identifier: MIT */
/* The names of functions, as people type and read them. */
#ifndef REPORT_NAMES_H
#define REPORT_NAMES_H

#include <stdbool.h>
#include <stddef.h>

/* A C++ name without its return type, template arguments and parameters: app::Queue::push. */
void short_name(const char *name, char *brief, size_t size);

/* Whether a pattern is the name, or is a glob that matches it or its short form. */
bool name_matches(const char *pattern, const char *name);

#endif
