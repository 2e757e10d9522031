/* SPDX-License-Identifier: MIT */
/* Names and source lines for a trace's addresses, through libdw. */
#ifndef REPORT_SYMBOLS_H
#define REPORT_SYMBOLS_H

#include "lib/base/warning.h"
#include "processes.h"

/*
 * Names every function. If a function's file is missing or has changed, the name is the file's name
 * and an offset. "sysroot" is a folder that stands for the recording machine's /, or is "".
 */
void symbols_resolve(struct processes *processes, const char *sysroot, struct warnings *warnings);

/*
 * These are for use during a recording. symbols_name() returns the name of the function at an
 * address in a module. The caller frees the name.
 */
struct symbols *symbols_open(const char *sysroot);
char *symbols_name(void *symbols, const struct note *module, uint64_t address);
void symbols_close(struct symbols *symbols);

#endif
