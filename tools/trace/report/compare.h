/* SPDX-License-Identifier: MIT */
/* Two traces side by side, with functions matched by name. */
#ifndef REPORT_COMPARE_H
#define REPORT_COMPARE_H

#include "report.h"

/* A name's functions in one trace, over all threads. */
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
	ARRAY(struct change) changes; /* the largest in self cycles first; free the items */
};

/* What is hidden stays out. If the traces are unlike, the new report gets a warning. */
void compare_reports(struct comparison *comparison, const struct report *old, struct report *new);

/* Each takes a struct comparison. */
void show_comparison(FILE *out, const void *comparison);
void show_comparison_json(FILE *out, const void *comparison);

#endif
