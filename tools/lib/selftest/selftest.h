/* SPDX-License-Identifier: MIT */
/* Checks of a live machine that change no setting. */
#ifndef SELFTEST_H
#define SELFTEST_H

#include <jansson.h>
#include <stdbool.h>

#include "../cpuset.h"

/* The document that "pmcyc selftest --json" prints. The caller owns it. Null without memory. */
json_t *selftest_run(const struct cpuset *cpus);

/* How many checks were "ok", "failed" or "skipped". */
size_t selftest_count(const json_t *document, const char *result);

void selftest_print(const json_t *document);

#endif
