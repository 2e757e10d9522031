/* SPDX-License-Identifier: MIT */
/* Why one call took as long as it did, as a list whose times add up to the call's. */
#ifndef REPORT_CALL_CAUSES_H
#define REPORT_CALL_CAUSES_H

#include <pmcyc/uapi.h>

#include "slowest.h"

struct call_cause {
	enum pmcyc_cause cause;
	const char *name; /* the interrupt's or task's name, or ""; the report owns the string */
	const char *hint; /* for an unknown cause, what it may have been; otherwise null */
	double ns;
};

struct call_causes {
	ARRAY(struct call_cause) all; /* longest first */
};

/* Free all.items afterwards. */
struct call_causes causes_of_call(const struct report *report, const struct slow_call *call);

#endif
