// SPDX-License-Identifier: MIT
/* Prints microseconds: of a thread's first recorded call, of the longest later one, and of the 100th longest. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define CALLS 500000
#define UNRECORDED __attribute__((no_instrument_function))

static __attribute__((noinline)) void empty(void)
{
	__asm__ volatile("");
}

UNRECORDED static uint32_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint32_t)now.tv_sec * 1000000000U + (uint32_t)now.tv_nsec;
}

UNRECORDED static int longest_first(const void *a, const void *b)
{
	return (*(const uint32_t *)a < *(const uint32_t *)b) -
	       (*(const uint32_t *)a > *(const uint32_t *)b);
}

UNRECORDED int main(void)
{
	static uint32_t ns[CALLS];

	memset(ns, 1, sizeof(ns));
	for (int i = 0; i < CALLS; i++) {
		const uint32_t start = now_ns();

		empty();
		ns[i] = now_ns() - start;
	}
	qsort(ns + 1, CALLS - 1, sizeof(*ns), longest_first);
	printf("%.0f %.0f %.0f\n", ns[0] / 1e3, ns[1] / 1e3, ns[100] / 1e3);
	return 0;
}
