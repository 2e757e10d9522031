/* SPDX-License-Identifier: MIT */
/* Whether saved runs are from like machines and sources. */
#ifndef BENCHMARKS_LIKENESS_H
#define BENCHMARKS_LIKENESS_H

#include "lib/base/warning.h"
#include "saved.h"

/* A warning for each way in which any two runs differ, within a side too. False without memory. */
bool warn_if_unlike(struct warnings *warnings, const struct saved_side *sides, size_t count);

#endif
