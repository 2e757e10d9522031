/* SPDX-License-Identifier: MIT */
/* The caches as JSON and as text. */
#ifndef SHOW_CACHES_H
#define SHOW_CACHES_H

#include "common.h"
#include "lib/machine/caches.h"

json_t *caches_json(const struct caches *caches);

/* Caches that are alike are printed on one line. */
void caches_print(const struct caches *caches, const struct named_cpus *core_types);

/*
 * Prints the caches in the format of perf report. Like perf, it prints nothing if a figure is
 * missing, and then returns false.
 */
bool caches_print_as_perf(const struct caches *caches);

#endif
