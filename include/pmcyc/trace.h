/* SPDX-License-Identifier: MIT */
/*
 * Named regions for "pmcyc record". When the program is not being recorded, beginning or ending a
 * region costs a load and a branch. With PMCYC_NO_TRACE defined, it compiles to nothing.
 *
 *	pmcyc_trace_begin("parse");
 *	parse();
 *	pmcyc_trace_end();
 *
 * Regions may nest. A region must end in the thread where it began. The name is copied.
 */
#ifndef PMCYC_TRACE_H
#define PMCYC_TRACE_H

#include "impl/base.h"

/*
 * Begins a region. A null name is treated as an empty one. Neither this function nor
 * pmcyc_trace_end() can fail.
 */
PMCYC_HOT_ PMCYC_UNRECORDED_ void pmcyc_trace_begin(const char *name);

/* Ends the innermost region. */
PMCYC_HOT_ PMCYC_UNRECORDED_ void pmcyc_trace_end(void);

/* Begins a region that ends when the enclosing block is left, in any way except by longjmp(). */
#define PMCYC_TRACE_SCOPE(name)                                                                  \
	const char PMCYC_SCOPE_(__LINE__) __attribute__((cleanup(pmcyc_trace_leave_), unused)) = \
		(pmcyc_trace_begin(name), '\0')

/* The private parts of PMCYC_TRACE_SCOPE(). */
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
