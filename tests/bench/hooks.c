// SPDX-License-Identifier: MIT
/*
 * hooks CALLS: calls a function of nothing, and prints the nanoseconds that each call took: of the
 * thread's own CPU time, and by the clock. A tenth of a second of other work warms the core up first.
 */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

__attribute__((noinline)) static void nothing(void)
{
#ifdef WITH_ROOM /* uftrace patches no function that is shorter */
	__asm__ volatile(".rept 8\n\tnop\n\t.endr");
#else
	__asm__ volatile("");
#endif
}

__attribute__((no_instrument_function)) static double ns_of(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

int main(int argc, char **argv)
{
	const long calls = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
	double own, all = ns_of(CLOCK_MONOTONIC);

	while (ns_of(CLOCK_MONOTONIC) < all + 1e8)
		;
	own = ns_of(CLOCK_THREAD_CPUTIME_ID);
	all = ns_of(CLOCK_MONOTONIC);
	for (long i = 0; i < calls; i++)
		nothing();
	printf("%.2f %.2f\n", (ns_of(CLOCK_THREAD_CPUTIME_ID) - own) / (double)calls,
	       (ns_of(CLOCK_MONOTONIC) - all) / (double)calls);
	return 0;
}
