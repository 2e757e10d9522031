/* SPDX-License-Identifier: MIT */
/* Why a call failed, in one line for the user. Only commands print and exit. */
#ifndef PROBLEM_H
#define PROBLEM_H

#include <stdbool.h>

struct problem {
	char text[1024];
};

/* Fills it in. Returns false, so that a caller can return the same. */
bool refuse(struct problem *problem, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Gets what is worth saying, but stops nothing. */
typedef void (*listener)(const char *text);

#endif
