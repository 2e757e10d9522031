/* SPDX-License-Identifier: MIT */
/*
 * Who can read the counter, why not, and what mends it. It opens no perf event
 * and runs on no other CPU, so it leaves isolated CPUs alone.
 */
#ifndef DIAGNOSE_H
#define DIAGNOSE_H

#include <jansson.h>
#include <stdbool.h>

/* The document that "pmcyc status --json" prints. The caller owns it. */
json_t *diagnose(void);

/* Whether every CPU that should have the counter has it. */
bool diagnosis_is_good(const json_t *diagnosis);

/* The table on stdout, and the warnings on stderr. */
void diagnosis_print(const json_t *diagnosis);

#endif
