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

#define PMCYC_MARK_ static inline __attribute__((always_inline, no_instrument_function))

#ifdef __cplusplus
extern "C" {
#endif

/* The recorder defines it. Null ends a region. */
extern void pmcyc_recorder_mark_(const char *name) __attribute__((weak, visibility("default")));

#ifdef __cplusplus
}
#endif

PMCYC_MARK_ void pmcyc_trace_mark_(const char *name)
{
#ifdef PMCYC_NO_TRACE
	(void)name;
#else
	void (*mark)(const char *);

	/* Through the GOT, or a program that is not position-independent would get null for good. */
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

PMCYC_MARK_ void pmcyc_trace_begin(const char *name)
{
	pmcyc_trace_mark_(name ? name : "");
}

/* Ends the innermost region. */
PMCYC_MARK_ void pmcyc_trace_end(void)
{
	pmcyc_trace_mark_(0);
}

PMCYC_MARK_ void pmcyc_trace_leave_(const char *unused)
{
	(void)unused;
	pmcyc_trace_end();
}

#define PMCYC_JOIN_(a, b) a##b
#define PMCYC_SCOPE_(line) PMCYC_JOIN_(pmcyc_scope_, line)

/* A region from here to the end of the block, however that is left, but for longjmp. */
#define PMCYC_TRACE_SCOPE(name)                                                                  \
	const char PMCYC_SCOPE_(__LINE__) __attribute__((cleanup(pmcyc_trace_leave_), unused)) = \
		(pmcyc_trace_begin(name), '\0')

#endif
