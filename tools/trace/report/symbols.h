/* SPDX-License-Identifier: MIT */
/* Names and source lines for a trace's addresses, through libdw. */
#ifndef REPORT_SYMBOLS_H
#define REPORT_SYMBOLS_H

#include <jansson.h>

#include "world.h"

/*
 * Names every function: by its file and offset if that file is gone or has
 * changed. "sysroot" stands for the recording machine's /, or is "".
 */
void symbols_resolve(struct world *world, const char *sysroot, json_t *warnings);

#endif
