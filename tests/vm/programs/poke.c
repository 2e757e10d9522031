// SPDX-License-Identifier: MIT
/* poke NAME: executes one instruction, and prints what it read. */
#include "support.h"

#define POKE(name, instruction)                                        \
	static void name(char **args)                                  \
	{                                                              \
		uint64_t value = args[0] ? number(args[0]) : 0;        \
		__asm__ volatile(instruction : "+r"(value) : : "x30"); \
		printf("%lu\n", value);                                \
	}

POKE(cycles, "mrs %0, pmccntr_el0")
POKE(cycles_to_xzr, "mrs xzr, pmccntr_el0")
POKE(cycles_to_x30, "mov x30, #0; mrs x30, pmccntr_el0; mov %0, x30")
POKE(access_bits, "mrs %0, pmuserenr_el0")
POKE(read_pmcr, "mrs %0, pmcr_el0")
POKE(read_enabled, "mrs %0, pmcntenset_el0")
POKE(read_event, "mrs %0, pmevcntr0_el0")
POKE(read_el1, "mrs %0, pmintenset_el1")
POKE(read_timer_control, "mrs %0, cntv_ctl_el0")
POKE(write_pmcr, "msr pmcr_el0, %0")
POKE(write_cycles, "msr pmccntr_el0, %0")
POKE(write_disable, "msr pmcntenclr_el0, %0")
POKE(write_enable, "msr pmcntenset_el0, %0")
POKE(write_filter, "msr pmccfiltr_el0, %0")
POKE(write_access, "msr pmuserenr_el0, %0")
POKE(undefined, "udf #0")

int main(int argc, char **argv)
{
	static const struct scenario list[] = {
		{ "cycles", cycles },
		{ "cycles-to-xzr", cycles_to_xzr },
		{ "cycles-to-x30", cycles_to_x30 },
		{ "access", access_bits },
		{ "read-pmcr", read_pmcr },
		{ "read-enabled", read_enabled },
		{ "read-event", read_event },
		{ "read-el1", read_el1 },
		{ "read-timer-control", read_timer_control },
		{ "write-pmcr", write_pmcr },
		{ "write-cycles", write_cycles },
		{ "write-disable", write_disable },
		{ "write-enable", write_enable },
		{ "write-filter", write_filter },
		{ "write-access", write_access },
		{ "undefined", undefined },
		{ NULL, NULL },
	};

	(void)argc;
	return run_scenario(list, argv);
}
