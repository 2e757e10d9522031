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

#endif
