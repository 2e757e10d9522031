// SPDX-License-Identifier: MIT
/* Functions of a known length, to record under -icount. */
#include <pmcyc.h>
#include <pmcyc/trace.h>
#include <pthread.h>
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

/*
 * known [alone]: 3,000 instructions once, among a great many others. With "alone", no other task
 * gets the CPU during these calls. Nor does a tick fall into parent(), unless the marks are slow:
 * one that runs a backlog of softirqs takes tens of thousands of cycles.
 */
static void known(char **args)
{
	if (args[0]) {
		keep_the_cpu();
		wait_for_a_tick();
	}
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
}

static void migrated(char **args)
{
	(void)args;
	moves();
	rare();
}

/* Each is 200 or 2,000,000 instructions, and runs at one speed only. */
#define KNOWN(name, rounds)          \
	APART static void name(void) \
	{                            \
		spin(rounds);        \
	}

KNOWN(short_slow, 100)
KNOWN(short_fast, 100)
KNOWN(short_slow_again, 100)
KNOWN(once_fast, 100)
KNOWN(once_woken, 100)
KNOWN(long_slow, 1000000)
KNOWN(long_fast, 1000000)
KNOWN(long_slow_again, 1000000)

/* 100 million instructions from idle, after a sleep within the call. */
APART static void wakes_and_works(void)
{
	let_the_core_slow_down();
	spin(50000000);
}

static void repeat(void (*function)(void))
{
	for (int i = 0; i < 200; i++)
		function();
}

/* On the model of real cores. Idle work stays well within half of the governor's period. */
static void speeds(char **args)
{
	(void)args;
	let_the_core_slow_down();
	repeat(short_slow);
	let_the_core_slow_down();
	long_slow();
	let_the_core_speed_up();
	once_fast();
	repeat(short_fast);
	long_fast();
	let_the_core_slow_down();
	once_woken();
	repeat(short_slow_again);
	let_the_core_slow_down();
	long_slow_again();
	wakes_and_works();
}

/* More cycles than a mark's 24 bits hold, but not much more. */
KNOWN(over_24_bits, 9000000)

static void after_a_ramp(char **args)
{
	(void)args;
	let_the_core_speed_up();
	over_24_bits();
}

/* Prints a span around a recorded call, on a clock of the program's own. */
static void with_a_clock(char **args)
{
	struct pmcyc_clock c;
	uint64_t least = UINT64_MAX;

	(void)args;
	require(pmcyc_open(&c, 0) == 0);
	for (int i = 0; i < 20; i++) {
		const struct pmcyc_mark mark = pmcyc_begin(&c);
		const uint64_t cycles = (rare(), pmcyc_end(&c, mark).cycles);

		least = cycles < least ? cycles : least;
	}
	printf("%lu\n", least);
}

/* On the model of a pipeline, these take 100 cycles, and the function returns before they end. */
APART static void five_divisions(void)
{
	__asm__ volatile(".rept 5\nudiv x9, x9, x9\n.endr" : : : "x9");
}

static void divisions(char **args)
{
	(void)args;
	for (int i = 0; i < 1000; i++)
		five_divisions();
}

static void *a_few_divisions(void *unused)
{
	/* This is long enough for the marks to show the speed. */
	spin(25000);
	for (int i = 0; i < 4; i++)
		five_divisions();
	return unused;
}

/*
 * From idle, starts one short thread after another until the core is at its top speed. So the
 * speed rises at a random moment of some thread's start.
 */
static void threads_in_a_ramp(char **args)
{
	(void)args;
	for (int ramp = 0; ramp < 40; ramp++) {
		let_the_core_slow_down();
		/* Otherwise each ramp would begin at the same point of the governor's period. */
		usleep(137 * ramp);
		for (int i = 0; i < 40; i++) {
			pthread_t thread;

			require(pthread_create(&thread, NULL, a_few_divisions, NULL) == 0);
			require(pthread_join(thread, NULL) == 0);
		}
	}
}

int main(int argc, char **argv)
{
	static const struct scenario list[] = { { "known", known },
						{ "disturbed", disturbed },
						{ "migrated", migrated },
						{ "speeds", speeds },
						{ "after-a-ramp", after_a_ramp },
						{ "with-a-clock", with_a_clock },
						{ "divisions", divisions },
						{ "threads-in-a-ramp", threads_in_a_ramp },
						{ NULL, NULL } };

	(void)argc;
	pin(0);
	return run_scenario(list, argv);
}
