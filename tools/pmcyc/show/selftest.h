/* SPDX-License-Identifier: MIT */
/* A self-test as JSON and as text. Neither names the host, a user or a process. */
#ifndef SHOW_SELFTEST_H
#define SHOW_SELFTEST_H

#include "common.h"
#include "lib/selftest/selftest.h"

json_t *selftest_json(const struct selftest *test, const struct cpu_choice *choice);

/* Prints the text to paste into a bug report. CPUs with the same results share their lines. */
void selftest_print(const struct selftest *test, const struct cpu_choice *choice);

#endif
