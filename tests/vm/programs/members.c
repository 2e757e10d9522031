// SPDX-License-Identifier: MIT
/* Tasks that a rule admits or leaves out, and that join and leave its group. */
#include <grp.h>
#include <pmcyc.h>
#include <signal.h>
#include <ucontext.h>

#include "support.h"

static volatile long signals;

static void skip_instruction(int signal, siginfo_t *info, void *context)
{
	(void)signal;
	(void)info;
	((ucontext_t *)context)->uc_mcontext.pc += 4;
	signals++;
}

/* outsider CPU NAP_US: reads whenever it gets the CPU, until stopped. Any value fails it. */
static void outsider(char **args)
{
	const struct sigaction action = { .sa_sigaction = skip_instruction,
					  .sa_flags = SA_SIGINFO };
	const volatile char *stop = stop_flag();

	pin(number(args[0]));
	require(sigaction(SIGILL, &action, NULL) == 0);
	for (long reads = 1; !*stop; reads++) {
		const uint64_t value = pmcyc_read();

		if (signals != reads)
			die("read %ld gave %lu", reads, value);
		if (reads == 1)
			ready();
		usleep(number(args[1]) + reads % 61);
	}
	printf("%ld\n", signals);
}

/* join GID: reads straight after joining, as one of many groups. */
static void join(char **args)
{
	static gid_t groups[5000];

	for (gid_t i = 0; i < 5000; i++)
		groups[i] = i == 1234 ? (gid_t)number(args[0]) : 100000 - 7 * i;
	require(setgroups(5000, groups) == 0);
	require(pmcyc_read() > 0);
}

/* leave-and-run GID PROGRAM...: starts the program straight after leaving. */
static void leave_and_run(char **args)
{
	join(args);
	require(setgroups(0, NULL) == 0);
	require(execvp(args[1], args + 1) == 0);
}

/* leave GID: a clock is counted, degrades when its thread leaves, and recovers. */
static void leave(char **args)
{
	struct pmcyc_clock c;

	join(args);
	require(pmcyc_open(&c, PMCYC_NEED_MODULE) == 0);
	require(setgroups(0, NULL) == 0);
	pmcyc_end(&c, pmcyc_begin(&c));
	usleep(100000); /* long enough that a slow emulator does sleep */
	require(pmcyc_end(&c, pmcyc_begin(&c)).flags & PMCYC_ESTIMATED);
	join(args);
	require(pmcyc_cycles(&c).flags == 0);
}

int main(int argc, char **argv)
{
	static const struct scenario list[] = {
		{ "outsider", outsider }, { "join", join }, { "leave-and-run", leave_and_run },
		{ "leave", leave },	  { NULL, NULL },
	};

	(void)argc;
	return run_scenario(list, argv);
}
