/* SPDX-License-Identifier: MIT */
/* How a region's mark reaches the recorder. */
#ifndef PMCYC_IMPL_TRACE_H
#define PMCYC_IMPL_TRACE_H

#include "base.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The recorder defines this function. A null name ends a region. */
extern void pmcyc_recorder_mark_(const char *name) __attribute__((weak, visibility("default")));

#ifdef __cplusplus
}
#endif

PMCYC_INLINE_ PMCYC_UNRECORDED_ void pmcyc_trace_mark_(const char *name)
{
#ifdef PMCYC_NO_TRACE
	(void)name;
#else
	void (*mark)(const char *);

	/*
	 * Load the address through the GOT. Otherwise, in a program that is not
	 * position-independent, the linker would resolve the weak symbol to null permanently.
	 */
#if defined(__aarch64__) && defined(__LP64__)
	__asm__(".weak pmcyc_recorder_mark_\n\t"
		"adrp %0, :got:pmcyc_recorder_mark_\n\t"
		"ldr %0, [%0, :got_lo12:pmcyc_recorder_mark_]"
		: "=r"(mark));
#elif defined(__x86_64__) && defined(__LP64__)
	__asm__(".weak pmcyc_recorder_mark_\n\tmovq pmcyc_recorder_mark_@GOTPCREL(%%rip), %0"
		: "=r"(mark));
#else
	mark = pmcyc_recorder_mark_;
#endif
	if (__builtin_expect(!!mark, 0))
		mark(name);
#endif
}

PMCYC_HOT_ PMCYC_UNRECORDED_ void pmcyc_trace_begin(const char *name)
{
	pmcyc_trace_mark_(name ? name : "");
}

PMCYC_HOT_ PMCYC_UNRECORDED_ void pmcyc_trace_end(void)
{
	pmcyc_trace_mark_(0);
}

#endif
