/* SPDX-License-Identifier: MIT */
/*
 * Finds the short functions whose marks cost so much that other functions' figures become
 * uncertain, and builds the options that leave them out.
 */
#ifndef REPORT_COSTLY_H
#define REPORT_COSTLY_H

#include "report.h"

#define MAX_COSTLY 8

struct costly {
	struct costly_function {
		const char *name;
		enum mark_kind kind;
		uint64_t calls;
		double cycles; /* the total cost of the function's marks */
		bool patched;
	} functions[MAX_COSTLY]; /* the most costly first */
	size_t count;
	/* Both options are quoted for a shell. Each is null if there is nothing to leave out. */
	char *gcc_option, *record_option;
};

struct costly find_costly(const struct report *report);
void costly_free(struct costly *costly);

/*
 * Subtracting the cost of recording can leave a function with few cycles or none, so that a flame
 * graph has no room for its name. This finds the uncertain call path whose share of all cycles fell
 * the most, and returns a clause that names its function and both shares. It returns null if no
 * share fell far. The caller frees the clause.
 */
char *describe_shrunken_path(const struct report *report);

#endif
