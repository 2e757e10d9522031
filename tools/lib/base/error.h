/* SPDX-License-Identifier: MIT */
/* Why a call failed, in one line for the user. Only commands print and exit. */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include <stdbool.h>

struct error {
	char text[1024];
};

/* Fills it in. Returns false, so that a caller can return the same. */
bool set_error(struct error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Gets what is worth saying, but stops nothing. */
typedef void (*warning_callback)(const char *text);

#endif
