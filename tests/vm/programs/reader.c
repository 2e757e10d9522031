// SPDX-License-Identifier: MIT
/*
 * reader CPU [NAP_US]: what an unmodified program does, a bare read in a loop
 * with no signal handler. It fails on a value that is zero, frozen, backward,
 * or further ahead than time allows. It goes back to its CPU after hotplug.
 * Told to stop, it reads once more, so that it misses nothing during a nap.
 */
#include "support.h"

#if defined(READ_WITH_DPDK)
#include <rte_cycles.h>
#define read_cycles rte_rdtsc
#elif defined(READ_WITH_BUILTIN)
#define read_cycles __builtin_readcyclecounter
#else
static uint64_t read_cycles(void)
{
	uint64_t value;

	__asm__ volatile("mrs %0, pmccntr_el0" : "=r"(value));
	return value;
}
#endif

static uint64_t read_ticks(void)
{
	uint64_t value;

	__asm__ volatile("isb; mrs %0, cntvct_el0; isb" : "=r"(value) : : "memory");
	return value;
}

/* In QEMU, at its default timer rate. */
#define CYCLES_PER_TICK 16

struct seen {
	uint64_t cycles, ticks;
};

static void check(int cpu, struct seen last, uint64_t cycles, uint64_t ticks_after)
{
	if (cycles == 0 || cycles >> 62)
		die("CPU %d read %#lx", cpu, cycles);
	if (cycles < last.cycles && getenv("EMULATOR_MAY_RESET"))
		return;
	if (cycles <= last.cycles)
		die("CPU %d read %lu after %lu", cpu, cycles, last.cycles);
	if (last.cycles && cycles - last.cycles > (ticks_after - last.ticks + 2) * CYCLES_PER_TICK)
		die("CPU %d jumped from %lu to %lu", cpu, last.cycles, cycles);
}

int main(int argc, char **argv)
{
	const volatile char *stop = stop_flag();
	const long home = number(argv[1]), nap = argc > 2 ? number(argv[2]) : 0;
	static struct seen last[64];
	unsigned long reads = 0;

	try_pin(home);
	for (char stopping = 0; !stopping;) {
		stopping = *stop;
		const int cpu = sched_getcpu();
		const uint64_t before = read_ticks(), cycles = read_cycles(), after = read_ticks();

		if (sched_getcpu() == cpu) {
			check(cpu, last[cpu], cycles, after);
			last[cpu] = (struct seen){ cycles, before };
			if (++reads == 2)
				ready();
		}
		/* Emulation makes a read far slower than other instructions. */
		do
			spin(100);
		while (read_ticks() - after < 2);
		if (cpu != home)
			try_pin(home);
		if (nap)
			usleep(nap);
	}
	printf("%lu reads\n", reads);
	return 0;
}
