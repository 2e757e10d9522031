/* SPDX-License-Identifier: MIT */
/*
 * The warm-up logic that bench.h and pmcyc calibrate share. Given the rates measured on a busy
 * core, it decides when the governor has settled on one speed. It is pure arithmetic.
 */
#ifndef PMCYC_IMPL_WARM_UP_H
#define PMCYC_IMPL_WARM_UP_H

#include "rate.h"

/*
 * The speed must be constant for this long. That is longer than a slow governor's pause between two
 * steps, during which a lower speed could be mistaken for the top speed.
 */
#define PMCYC_STEADY_NS_ 350e6

/* A warm-up gives up after this time, as the speed is then not going to settle. */
#define PMCYC_LONGEST_WARM_UP_NS_ 3e9

struct pmcyc_warm_up_ {
	double level; /* the ratio that has held ... */
	uint64_t level_since; /* ... since this time; 0 if it never changed */
	uint64_t ns; /* since the start */
	int off_level; /* the latest measurement differed from the level */
};

/* Whether a measured rate differs from "level" by more than the errors can explain. */
static inline int pmcyc_is_off_level_(double level, struct pmcyc_rate_ measured)
{
	const struct pmcyc_rate_ known = { level, PMCYC_WANDER_ };

	return !pmcyc_rates_agree_(known, measured);
}

static inline struct pmcyc_warm_up_ pmcyc_begin_warm_up_(double ratio)
{
	const struct pmcyc_warm_up_ warm_up = { ratio, 0, 0, 0 };

	return warm_up;
}

/*
 * Adds a measurement that ended "ns" after the start. A single measurement may have been disturbed,
 * so the level changes only after two in a row differ from it.
 */
static inline void pmcyc_add_to_warm_up_(struct pmcyc_warm_up_ *warm_up, uint64_t ns,
					 struct pmcyc_rate_ measured)
{
	const int was_off_level = warm_up->off_level;

	warm_up->ns = ns;
	if (!(measured.ratio > 0))
		return;
	warm_up->off_level = pmcyc_is_off_level_(warm_up->level, measured);
	if (warm_up->off_level && was_off_level) {
		warm_up->level = measured.ratio;
		warm_up->level_since = ns;
		warm_up->off_level = 0;
	}
}

/*
 * Whether the level has been constant for "steady_ns", or agrees with "settled", the rate at which
 * this core settled a moment ago. settled.ratio is 0 if no earlier rate is known.
 */
static inline int pmcyc_is_steady_(const struct pmcyc_warm_up_ *warm_up, double steady_ns,
				   struct pmcyc_rate_ settled)
{
	if (warm_up->off_level || !warm_up->ns)
		return 0;
	return (double)(warm_up->ns - warm_up->level_since) >= steady_ns ||
	       !pmcyc_is_off_level_(warm_up->level, settled);
}

#endif
