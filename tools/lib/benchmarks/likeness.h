/* SPDX-License-Identifier: MIT */
/* Checks whether saved runs come from similar machines and from the same source of cycles. */
#ifndef BENCHMARKS_LIKENESS_H
#define BENCHMARKS_LIKENESS_H

#include "lib/base/warning.h"
#include "saved.h"

/*
 * Adds a warning for each trait in which any two runs differ, even on the same side, and a warning
 * if the sides ran at different speeds. Returns false if out of memory.
 */
bool warn_if_unlike(struct warnings *warnings, const struct saved_side *sides, size_t count);

#endif
