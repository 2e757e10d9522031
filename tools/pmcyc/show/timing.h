/* SPDX-License-Identifier: MIT */
/* The part of a self-test that times work of known length, as JSON and as text. */
#ifndef SHOW_TIMING_H
#define SHOW_TIMING_H

#include "common.h"
#include "lib/selftest/selftest.h"

json_t *check_json(struct check_outcome outcome);
void check_print(const char *indent, const char *name, struct check_outcome outcome);

/* Both outputs have one entry for each core type and source. */
json_t *timing_json(const struct selftest *test);
void timing_print(const struct selftest *test);

#endif
