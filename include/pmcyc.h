/* SPDX-License-Identifier: MIT */
/*
 * pmcyc: cycle-exact timing on ARM64 Linux.
 *
 *	struct pmcyc_clock c;
 *
 *	if (pmcyc_open(&c, 0) == 0) {
 *		struct pmcyc_mark m = pmcyc_begin(&c);
 *		work();
 *		struct pmcyc_span s = pmcyc_end(&c, m);
 *		pmcyc_close(&c);
 *	}
 *
 * The headers included below declare the types and functions, and say how each function fails.
 * Names that end in an underscore are private, as is everything under pmcyc/impl/.
 */
#ifndef PMCYC_H
#define PMCYC_H

#include "pmcyc/uapi.h"
#include "pmcyc/raw.h"
#include "pmcyc/clock.h"
#include "pmcyc/convert.h"
#include "pmcyc/span.h"
#include "pmcyc/open.h"

#endif
