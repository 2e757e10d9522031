/* SPDX-License-Identifier: MIT */
/* Which old benchmark each new one is compared with. */
#ifndef BENCHMARKS_PAIRS_H
#define BENCHMARKS_PAIRS_H

#include "saved.h"

/*
 * Returns the benchmark on the other side that this one is compared with, or null. The two must
 * have the same name. If several programs use the name, each is paired with the program whose path
 * shares the most trailing components with its own. If that leaves exactly one unpaired on each
 * side, those two are paired.
 */
const struct saved_benchmark *partner_of(const struct saved_benchmark *benchmark,
					 const struct saved_side *own,
					 const struct saved_side *other);

/* Whether several programs use the name, on this side. */
bool is_shared_name(const struct saved_side *side, const char *name);

#endif
