/* SPDX-License-Identifier: MIT */
/* Two traces side by side, with functions matched by name. */
#ifndef REPORT_COMPARE_H
#define REPORT_COMPARE_H

#include "report.h"

/* The sums, over all threads of one trace, of the functions that have one name. */
struct side {
	bool present, uncertain;
	uint64_t calls;
	double self_cycles, total_cycles, total_ns;
};

struct change {
	const char *name;
	struct side old, new;
};

struct comparison {
	const struct report *new;
	/* The largest change in self cycles comes first. The caller frees changes.items. */
	ARRAY(struct change) changes;
};

/*
 * Compares the functions that are not hidden. If the traces have different sources or filters, it
 * adds a warning to the new report.
 */
void compare_reports(struct comparison *comparison, const struct report *old, struct report *new);

#endif
