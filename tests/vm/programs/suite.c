// SPDX-License-Identifier: MIT
/* What benchmark suites do to the PMU. It is built as 64-bit, ARM and Thumb code. */
#include "support.h"

#ifdef __aarch64__
#define GET(name, place)                                             \
	({                                                           \
		unsigned long v;                                     \
		__asm__ volatile("mrs %0, " #name "_el0" : "=r"(v)); \
		v;                                                   \
	})
#define SET(name, place, v) __asm__ volatile("msr " #name "_el0, %0" : : "r"((unsigned long)(v)))
#else
#define GET(name, place)                                              \
	({                                                            \
		unsigned long v;                                      \
		__asm__ volatile("mrc p15, 0, %0, " place : "=r"(v)); \
		v;                                                    \
	})
#define SET(name, place, v) __asm__ volatile("mcr p15, 0, %0, " place : : "r"((unsigned long)(v)))
#endif

#define PMCR "c9, c12, 0"
#define ENABLE "c9, c12, 1"
#define CYCLES GET(pmccntr, "c9, c13, 0")
#define CYCLE_COUNTER (1UL << 31)

/* Prints the least of a few counts of 60,000 instructions. */
static void time_loop(char **args)
{
	unsigned long least = ~0UL;

	(void)args;
	for (int i = 0; i < 3; i++) {
		const unsigned long before = CYCLES, cycles = (spin(30000), CYCLES - before);

		least = cycles < least ? cycles : least;
	}
	printf("%lu\n", least);
}

/* run TIMES: starts the counter, times the loop, and stops the counter. */
static void run(char **args)
{
	for (long i = 0; i < number(args[0]); i++) {
		SET(pmcr, PMCR, GET(pmcr, PMCR) | 1);
		SET(pmovsclr, "c9, c12, 3", GET(pmovsclr, "c9, c12, 3") | CYCLE_COUNTER);
		SET(pmccfiltr, "c14, c15, 7", 0);
		SET(pmcntenset, ENABLE, GET(pmcntenset, ENABLE) | CYCLE_COUNTER);
		require(GET(pmcr, PMCR) & 1 && GET(pmcntenset, ENABLE) & CYCLE_COUNTER);
		time_loop(NULL);
		SET(pmcntenclr, "c9, c12, 2", CYCLE_COUNTER | 0x3f);
	}
}

static void set_pmcr(char **args)
{
	SET(pmcr, PMCR, number(args[0]));
}

static void use_event_counter(char **args)
{
	(void)args;
	SET(pmselr, "c9, c12, 5", 0);
	SET(pmxevtyper, "c9, c13, 1", 8);
	SET(pmevtyper0, "c14, c12, 0", 8);
	SET(pmcntenset, ENABLE, 1);
	printf("%lu\n", GET(pmevcntr0, "c14, c8, 0"));
}

/* Writes a register until stopped. */
static void keep_writing(char **args)
{
	const volatile char *stop = stop_flag();

	pin(number(args[0]));
	ready();
	while (!*stop)
		SET(pmcntenset, ENABLE, CYCLE_COUNTER);
}

#ifndef __aarch64__
/* The rest of a conditional block must still go by its conditions. Prints 1. */
static void conditional(char **args)
{
	unsigned long result = 0;

	(void)args;
	__asm__ volatile("cmp %0, %0\n\titet eq\n\tmcreq p15, 0, %0, c9, c12, 3\n\t"
			 "addne %0, %0, #10\n\taddeq %0, %0, #1"
			 : "+r"(result)
			 :
			 : "cc");
	printf("%lu\n", result);
}

/* Prints how far the 64-bit count is ahead of the 32-bit one before it. */
static void wide(char **args)
{
	const unsigned long before = CYCLES;
	unsigned long low, high;

	(void)args;
	__asm__ volatile("mrrc p15, 0, %0, %1, c9" : "=r"(low), "=r"(high));
	require(high < 1000);
	printf("%lu\n", low - before);
}
#endif

int main(int argc, char **argv)
{
	static const struct scenario list[] = {
		{ "time", time_loop },
		{ "run", run },
		{ "pmcr", set_pmcr },
		{ "event", use_event_counter },
		{ "keep-writing", keep_writing },
#ifndef __aarch64__
		{ "conditional", conditional },
		{ "wide", wide },
#endif
		{ NULL, NULL },
	};

	(void)argc;
	return run_scenario(list, argv);
}
