// SPDX-License-Identifier: MIT
/* What happens to a thread just as its clock catches up. PMCYC_SOURCE chooses the source. */
#include <pmcyc.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "support.h"

/* Under -icount, the rival keeps the CPU for this long, which no undisturbed span here comes near. */
#define RIVAL_NS 400000

static struct pmcyc_clock c;

static pid_t start_a_rival_that_preempts_often(void)
{
	const pid_t rival = fork();

	if (rival)
		return rival;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	keep_the_cpu();
	for (;;) {
		usleep(50 + (useconds_t)(random() % 50));
		spin(RIVAL_NS / 2 + (unsigned long)random() % 1000);
	}
}

/* Prints how many of 400 preempted spans, each with a short span at its very end, have no flag. */
static void nested(char **args)
{
	const pid_t rival = start_a_rival_that_preempts_often();
	int unflagged = 0;

	(void)args;
	for (int preempted = 0; preempted < 400;) {
		const struct pmcyc_mark outer = pmcyc_begin(&c);
		struct pmcyc_span span;

		spin(1 + (unsigned long)random() % 1000);
		pmcyc_end(&c, pmcyc_begin(&c));
		span = pmcyc_end(&c, outer);
		preempted += span.ns > RIVAL_NS;
		unflagged += span.ns > RIVAL_NS && !(span.flags & PMCYC_SPOILED);
	}
	kill(rival, SIGKILL);
	printf("%d\n", unflagged);
}

/* A child's own perf events start from 0, so its counts must not pass for its parent's. */
static void counts_after_fork(char **args)
{
	const struct pmcyc_count before = pmcyc_cycles(&c);
	struct pmcyc_count after;
	int status;

	(void)args;
	if (fork()) {
		require(wait(&status) > 0 && status == 0);
		return;
	}
	after = pmcyc_cycles(&c);
	require(after.flags != before.flags || after.cycles > before.cycles);
}

/* Prints a cycles-only span of 100,000 cycles, made after the module was forced off. */
static void forced_off(char **args)
{
	struct pmcyc_count count;

	(void)args;
	require(write(open(PMCYC_SYSFS "/enable", O_WRONLY), "force-off", 9) == 9);
	keep_the_cpu();
	/* This read makes the clock notice that its counter is gone. */
	pmcyc_cycles(&c);
	/* The page still reports interrupts, and a span with one in it is rightly longer. */
	do {
		const struct pmcyc_mark mark = pmcyc_begin_cycles(&c);

		spin(50000);
		count = pmcyc_end_cycles(&c, mark);
	} while (count.flags & PMCYC_INTERRUPTED);
	printf("{\"cycles\": %lu, \"flags\": %u}\n", count.cycles, count.flags);
}

int main(int argc, char **argv)
{
	static const struct scenario list[] = {
		{ "nested", nested },
		{ "counts-after-fork", counts_after_fork },
		{ "forced-off", forced_off },
		{ NULL, NULL },
	};

	(void)argc;
	pin(0);
	require(pmcyc_open(&c, 0) == 0);
	return run_scenario(list, argv);
}
