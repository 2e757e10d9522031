/* SPDX-License-Identifier: MIT */
/* The list of a suite's benchmarks, which constructors make before main(). */
#ifndef PMCYC_IMPL_SUITE_LIST_H
#define PMCYC_IMPL_SUITE_LIST_H

#include <string.h>

#include "../types/bench.h"
#include "base.h"

struct pmcyc_suite_entry_ {
	const char *name;
	void (*plain)(struct pmcyc_bench *b);
	void (*sized)(struct pmcyc_bench *b, size_t size);
	size_t first, last, factor;
	const char *file;
	int line;
	struct pmcyc_suite_entry_ *next;
};

/* PMCYC_SUITE_MAIN() defines it. */
PMCYC_LINKED_("hidden") struct pmcyc_suite_entry_ *pmcyc_suite_;

/* Sorted, as the order of constructors is the linker's choice. */
static inline void pmcyc_suite_add_(struct pmcyc_suite_entry_ **place,
				    struct pmcyc_suite_entry_ *entry)
{
	for (; *place; place = &(*place)->next) {
		const int order = strcmp((*place)->file, entry->file);

		if (order > 0 || (!order && (*place)->line > entry->line))
			break;
	}
	entry->next = *place;
	*place = entry;
}

#define PMCYC_JOIN_(a, b) a##b
#define PMCYC_REGISTER_(name, plain, sized, first, last, factor, line) \
	PMCYC_REGISTER_AS_(name, plain, sized, first, last, factor, line, __COUNTER__)
#define PMCYC_REGISTER_AS_(name, plain, sized, first, last, factor, line, id)              \
	__attribute__((constructor)) static void PMCYC_JOIN_(pmcyc_register_, id)(void)    \
	{                                                                                  \
		static struct pmcyc_suite_entry_ pmcyc_entry_ = { name,	    plain, sized,  \
								  first,    last,  factor, \
								  __FILE__, line,  NULL }; \
		pmcyc_suite_add_(&pmcyc_suite_, &pmcyc_entry_);                            \
	}                                                                                  \
	struct pmcyc_suite_entry_

#endif
