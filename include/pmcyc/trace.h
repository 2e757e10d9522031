/* SPDX-License-Identifier: MIT */
/*
 * Named regions for pmcyc record. When nobody records, a mark is a load and a
 * branch. With PMCYC_NO_TRACE defined, it is nothing.
 *
 *	pmcyc_trace_begin("parse");
 *	parse();
 *	pmcyc_trace_end();
 *
 * Regions nest, and end in the thread where they began. The name is copied.
 */
#ifndef PMCYC_TRACE_H
#define PMCYC_TRACE_H

#include "impl/base.h"

/* Neither can fail. A null name is an empty one. */
PMCYC_HOT_ PMCYC_UNRECORDED_ void pmcyc_trace_begin(const char *name);

/* Ends the innermost region. */
PMCYC_HOT_ PMCYC_UNRECORDED_ void pmcyc_trace_end(void);

/* A region from here to the end of the block, however that is left, but for longjmp. */
#define PMCYC_TRACE_SCOPE(name)                                                                  \
	const char PMCYC_SCOPE_(__LINE__) __attribute__((cleanup(pmcyc_trace_leave_), unused)) = \
		(pmcyc_trace_begin(name), '\0')

/* What PMCYC_TRACE_SCOPE() is made of. */
PMCYC_INLINE_ PMCYC_UNRECORDED_ void pmcyc_trace_leave_(const char *unused)
{
	(void)unused;
	pmcyc_trace_end();
}

#define PMCYC_JOIN_(a, b) a##b
#define PMCYC_SCOPE_(line) PMCYC_JOIN_(pmcyc_scope_, line)

#if PMCYC_WITH_HOT_
#include "impl/trace.h"
#endif

#endif
