// SPDX-License-Identifier: MIT
/* hooks CALLS: calls a function of nothing, and prints the nanoseconds that each call took. */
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

int main(int argc, char **argv)
{
	const long calls = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
	struct timespec from, to;

	clock_gettime(CLOCK_MONOTONIC, &from);
	for (long i = 0; i < calls; i++)
		nothing();
	clock_gettime(CLOCK_MONOTONIC, &to);
	printf("%.1f\n",
	       ((double)(to.tv_sec - from.tv_sec) * 1e9 + (double)(to.tv_nsec - from.tv_nsec)) /
		       (double)calls);
	return 0;
}
