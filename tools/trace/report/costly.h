/* SPDX-License-Identifier: MIT */
/* The short functions whose marks make others' figures uncertain, and how to leave them out. */
#ifndef REPORT_COSTLY_H
#define REPORT_COSTLY_H

#include "report.h"

#define MAX_COSTLY 8

struct costly {
	struct costly_function {
		const char *name;
		enum mark_kind kind;
		uint64_t calls;
		double cycles; /* that its marks cost */
		bool patched;
	} functions[MAX_COSTLY]; /* dearest first */
	size_t count;
	char *gcc_option,
		*record_option; /* quoted for a shell; null if there is nothing to leave out */
};

struct costly find_costly(const struct report *report);
void costly_free(struct costly *costly);

#endif
