/* SPDX-License-Identifier: MIT */
/*
 * How the functions are linked, for each of the three ways to use the headers
 * that Documentation/linking.md describes.
 */
#ifndef PMCYC_IMPL_BASE_H
#define PMCYC_IMPL_BASE_H

#include <errno.h>
#include <stddef.h>
#include <stdint.h>

#if defined(__aarch64__) && defined(__LP64__)
#define PMCYC_HAVE_COUNTER 1
#else
#define PMCYC_HAVE_COUNTER 0
#endif

#define PMCYC_UNRECORDED_ __attribute__((no_instrument_function))
#define PMCYC_LIKELY_(condition) __builtin_expect(!!(condition), 1)

/* Private functions are either always inlined or never, so that a span's overhead does not vary. */
#define PMCYC_INLINE_ static inline __attribute__((always_inline)) PMCYC_UNRECORDED_
#define PMCYC_METHOD_ __attribute__((always_inline)) PMCYC_UNRECORDED_
#ifdef __OPTIMIZE__
#define PMCYC_OUTLINE_ static __attribute__((noinline, unused)) PMCYC_UNRECORDED_
#else
/* Nothing is inlined at -O0, and gcc then leaves out unused functions only if they are inline. */
#define PMCYC_OUTLINE_ static inline __attribute__((unused)) PMCYC_UNRECORDED_
#endif

/* For private functions that seldom run, which the compiler then makes small. */
#define PMCYC_RARE_ PMCYC_OUTLINE_ __attribute__((cold))

#ifdef __cplusplus
#define PMCYC_LINKED_(scope) extern "C" __attribute__((visibility(scope)))
#else
#define PMCYC_LINKED_(scope) extern __attribute__((visibility(scope)))
#endif

/*
 * PMCYC_HOT_ marks a public function that is inlined, and PMCYC_API_ a public function that is not.
 * PMCYC_SLOW_PATH_ marks a private function that inlined code calls. PMCYC_WITH_HOT_ says whether
 * this translation unit gets the definitions of the PMCYC_HOT_ functions, and PMCYC_WITH_COLD_
 * whether it gets those of the other two kinds.
 */
#if defined(PMCYC_SHARED_) && defined(PMCYC_IMPLEMENTATION)
#define PMCYC_HOT_ PMCYC_LINKED_("default") inline __attribute__((always_inline))
#define PMCYC_API_ PMCYC_LINKED_("default") __attribute__((noinline))
#define PMCYC_SLOW_PATH_ PMCYC_OUTLINE_
#elif defined(PMCYC_SHARED_)
#define PMCYC_HOT_ PMCYC_LINKED_("default")
#define PMCYC_API_ PMCYC_LINKED_("default")
#elif defined(PMCYC_EXTERN) || defined(PMCYC_IMPLEMENTATION)
#define PMCYC_HOT_ PMCYC_INLINE_
#define PMCYC_API_ PMCYC_LINKED_("hidden") __attribute__((noinline))
#define PMCYC_SLOW_PATH_ PMCYC_API_
#else
#define PMCYC_HOT_ PMCYC_INLINE_
#define PMCYC_API_ PMCYC_OUTLINE_
#define PMCYC_SLOW_PATH_ PMCYC_OUTLINE_
#endif

#if defined(PMCYC_IMPLEMENTATION) || !defined(PMCYC_SHARED_)
#define PMCYC_WITH_HOT_ 1
#else
#define PMCYC_WITH_HOT_ 0
#endif

#if defined(PMCYC_IMPLEMENTATION) || !(defined(PMCYC_SHARED_) || defined(PMCYC_EXTERN))
#define PMCYC_WITH_COLD_ 1
#else
#define PMCYC_WITH_COLD_ 0
#endif

#endif
