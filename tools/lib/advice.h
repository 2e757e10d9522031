/* SPDX-License-Identifier: MIT */
/* Which source pmcyc_open() would give this user, and what would give a better one. */
#ifndef ADVICE_H
#define ADVICE_H

#include <jansson.h>
#include <pmcyc.h>
#include <stdbool.h>

/* { name, counts, better: [{ name, fix }] }. The caller owns it. "in_guest": under a hypervisor that traps the PMU. */
json_t *source_advice(bool in_guest);

/* What mends this error, which opening that source returned. */
const char *source_fix(enum pmcyc_source source, int err);

#endif
