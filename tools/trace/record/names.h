/* SPDX-License-Identifier: MIT */
/* The names of regions, interrupts and tasks, which events refer to by number. */
#ifndef RECORDER_NAMES_H
#define RECORDER_NAMES_H

#include "process.h"

/* Returns the number of a name, and makes sure that the trace has its text. */
uint64_t name_number(enum mark_kind kind, const char *text);

#endif
