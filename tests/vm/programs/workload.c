// SPDX-License-Identifier: MIT
/* workload MILLIONS: that many million instructions, for perf to count. */
#include "support.h"

int main(int argc, char **argv)
{
	uint64_t rounds;

	require(argc == 2);
	rounds = number(argv[1]) * 500000;
	__asm__ volatile("1: subs %0, %0, #1; b.ne 1b" : "+r"(rounds) : : "cc");
	return 0;
}
