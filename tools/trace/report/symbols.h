/* SPDX-License-Identifier: MIT */
/* Names and source lines for a trace's addresses, through libdw. */
#ifndef REPORT_SYMBOLS_H
#define REPORT_SYMBOLS_H

#include "lib/base/warning.h"
#include "processes.h"

/*
 * Names every function: by its file and offset if that file is gone or has
 * changed. "sysroot" stands for the recording machine's /, or is "".
 */
void symbols_resolve(struct processes *processes, const char *sysroot, struct warnings *warnings);

/* For a trace that is still being written: names one function, with no line and no warning. */
struct symbols *symbols_open(const char *sysroot);
void symbols_name(struct symbols *symbols, const struct processes *processes,
		  struct function *function);
void symbols_close(struct symbols *symbols);

#endif
