/* SPDX-License-Identifier: MIT */
/* The caches as JSON and as text. */
#ifndef SHOW_CACHES_H
#define SHOW_CACHES_H

#include "common.h"
#include "lib/machine/caches.h"

json_t *caches_json(const struct caches *caches);

/* Alike caches share a line. */
void caches_print(const struct caches *caches, const struct named_cpus *core_types);

/* As perf report does. Like it, prints nothing and returns false if a figure is missing. */
bool caches_print_as_perf(const struct caches *caches);

#endif
