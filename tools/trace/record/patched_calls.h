/* SPDX-License-Identifier: MIT */
/* The way into and out of a patched function. ARM64 only. */
#ifndef RECORDER_PATCHED_CALLS_H
#define RECORDER_PATCHED_CALLS_H

#include <stdbool.h>

/* Where trampolines go. */
extern const char patched_enter[] __attribute__((visibility("hidden")));

/* Call it before patching. */
void patched_calls_prepare(void);

/* saved_registers.c: call it before patching a file. "sve" says that the file uses those registers. */
void choose_saved_registers(bool sve);

/* Whether an unwinder can find its way through these calls on this machine. */
bool patched_calls_can_unwind(void);

#endif
