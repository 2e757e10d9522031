/* SPDX-License-Identifier: MIT */
/* Why a call failed, in one line for the user. Only commands print and exit. */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include <stdbool.h>

struct error {
	char text[1024];
};

/* Formats the error's text. Always returns false, so a caller can return set_error(...). */
bool set_error(struct error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Receives a warning: something that the user should know, but that does not stop the work. */
typedef void (*warning_callback)(const char *text);

#endif
