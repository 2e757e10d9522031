// SPDX-License-Identifier: MIT
/*
 * switch [clock]: prints the nanoseconds of passing a byte to another process, and those of the
 * shortest timer interrupt. Under -icount they are instructions. With "clock", each of the two
 * processes has a clock open.
 */
#include <pmcyc.h>

#include "../vm/programs/support.h"

#define TRIPS 50
#define INTERRUPTS 200

/* A longer gap between two reads of the timer is an interrupt. */
#define LONGEST_READ_NS 500

static double ns_of(uint64_t ticks)
{
	return (double)ticks * 1e9 / (double)pmcyc_tick_hz();
}

static void open_clock_if(bool wanted)
{
	static struct pmcyc_clock c;

	require(!wanted || pmcyc_open(&c, 0) == 0);
}

static double least_switch_ns(bool with_clock)
{
	uint64_t least = UINT64_MAX;
	int there[2], back[2];
	char byte = 0;
	pid_t child;

	require(pipe(there) == 0 && pipe(back) == 0);
	child = fork();
	open_clock_if(with_clock);
	if (child == 0) {
		close(there[1]);
		while (read(there[0], &byte, 1) == 1)
			require(write(back[1], &byte, 1) == 1);
		exit(0);
	}
	for (int round = 0; round < 100; round++) {
		const uint64_t start = pmcyc_ticks_ordered();
		uint64_t ticks;

		for (int i = 0; i < TRIPS; i++)
			require(write(there[1], &byte, 1) == 1 && read(back[0], &byte, 1) == 1);
		ticks = pmcyc_ticks_ordered() - start;
		least = ticks < least ? ticks : least;
	}
	return ns_of(least) / TRIPS / 2;
}

static double least_interrupt_ns(void)
{
	uint64_t least = UINT64_MAX, last = pmcyc_ticks();

	for (int seen = 0; seen < INTERRUPTS;) {
		const uint64_t now = pmcyc_ticks(), gap = now - last;

		last = now;
		if (ns_of(gap) > LONGEST_READ_NS) {
			least = gap < least ? gap : least;
			seen++;
		}
	}
	return ns_of(least);
}

int main(int argc, char **argv)
{
	(void)argv;
	pin(0);
	printf("%.0f ", least_switch_ns(argc > 1));
	printf("%.0f\n", least_interrupt_ns());
	return 0;
}
