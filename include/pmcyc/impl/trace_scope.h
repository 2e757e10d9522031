/* SPDX-License-Identifier: MIT */
/* What PMCYC_TRACE_SCOPE() is made of. */
#ifndef PMCYC_IMPL_TRACE_SCOPE_H
#define PMCYC_IMPL_TRACE_SCOPE_H

PMCYC_INLINE_ PMCYC_UNRECORDED_ void pmcyc_trace_leave_(const char *unused)
{
	(void)unused;
	pmcyc_trace_end();
}

#define PMCYC_JOIN_(a, b) a##b
#define PMCYC_SCOPE_(line) PMCYC_JOIN_(pmcyc_scope_, line)

#endif
