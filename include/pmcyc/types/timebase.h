/* SPDX-License-Identifier: MIT */
/* The type of timebase.h. */
#ifndef PMCYC_TYPES_TIMEBASE_H
#define PMCYC_TYPES_TIMEBASE_H

#include "../impl/timebase_state.h"

/* All fields are private. */
struct pmcyc_timebase {
	uint64_t ns_whole_, ns_fraction_, count_;
	struct pmcyc_sync_ syncs_[PMCYC_SYNCS_]; /* oldest first */
	uint64_t reserved_[8];
};

#endif
