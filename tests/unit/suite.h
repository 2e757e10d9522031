/* SPDX-License-Identifier: MIT */
/* Each file here is one program: it defines the tests, and main.c runs them. */
#ifndef SUITE_H
#define SUITE_H

#include <check.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

/* Ends with a null pointer. */
const TTest *const *suite_tests(void);

#define SUITE(...)                                                 \
	const TTest *const *suite_tests(void)                      \
	{                                                          \
		static const TTest *tests[64];                     \
		const TTest *const list[] = { __VA_ARGS__, NULL }; \
		return memcpy(tests, list, sizeof(list));          \
	}

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Seeded, so that a failure repeats. */
static inline uint64_t random_bits(void)
{
	static uint64_t state = 1;

	state = state * 6364136223846793005U + 1442695040888963407U;
	return state ^ state >> 32;
}

/* Above 0 and below 1. */
static inline double uniform(void)
{
	return ((double)(random_bits() >> 11) + 0.5) / 0x1p53;
}

#endif
