// SPDX-License-Identifier: MIT
/* Prints the nanoseconds of passing a byte to another process: instructions under -icount. */
#include "../vm/programs/support.h"

#define TRIPS 50

int main(void)
{
	int there[2], back[2];
	double least = 1e9;
	char byte = 0;

	pin(0);
	require(pipe(there) == 0 && pipe(back) == 0);
	if (fork() == 0) {
		close(there[1]);
		while (read(there[0], &byte, 1) == 1)
			require(write(back[1], &byte, 1) == 1);
		return 0;
	}
	for (int round = 0; round < 100; round++) {
		struct timespec start, end;
		double ns;

		clock_gettime(CLOCK_MONOTONIC, &start);
		for (int i = 0; i < TRIPS; i++)
			require(write(there[1], &byte, 1) == 1 && read(back[0], &byte, 1) == 1);
		clock_gettime(CLOCK_MONOTONIC, &end);
		ns = (double)(end.tv_sec - start.tv_sec) * 1e9 +
		     (double)(end.tv_nsec - start.tv_nsec);
		least = ns < least ? ns : least;
	}
	printf("%.0f\n", least / TRIPS / 2);
	return 0;
}
