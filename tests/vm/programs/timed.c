// SPDX-License-Identifier: MIT
/* Functions of a known length, to record under -icount. */
#include <pmcyc/trace.h>
#include <signal.h>
#include <sys/wait.h>

#include "support.h"

#define APART __attribute__((noinline))

APART static void rare(void)
{
	spin(1500);
}

APART static void long_one(void)
{
	spin(10000000);
}

APART static void tiny(void)
{
	spin(50);
}

APART static void parent(void)
{
	for (int i = 0; i < 1000; i++) {
		tiny();
		spin(500);
	}
}

/* 3,000 instructions once, among a great many others. */
static void known(char **args)
{
	(void)args;
	parent();
	rare();
	long_one();
	pmcyc_trace_begin("region");
	spin(2500);
	pmcyc_trace_end();
}

APART static void beside_hog(void)
{
	spin(25000000);
}

APART static void sleeps(void)
{
	spin(500000);
	usleep(100000);
}

APART static void moves(void)
{
	spin(500000);
	pin(1);
	spin(500000);
}

static void disturbed(char **args)
{
	pid_t hog;

	(void)args;
	sleeps();
	hog = fork();
	if (!hog)
		spin(UINT64_MAX);
	beside_hog();
	kill(hog, SIGKILL);
	wait(NULL);
	moves();
	rare();
}

int main(int argc, char **argv)
{
	static const struct scenario list[] = { { "known", known },
						{ "disturbed", disturbed },
						{ NULL, NULL } };

	(void)argc;
	pin(0);
	return run_scenario(list, argv);
}
