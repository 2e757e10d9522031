// SPDX-License-Identifier: MIT
/* Opening and keeping clocks. PMCYC_SOURCE chooses the source. */
#include <dirent.h>
#include <pmcyc.h>
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>

#include "support.h"

static struct pmcyc_clock c;

/* open [FLAGS]: prints the source and what it counts, or the error's name. */
static void open_and_tell(char **args)
{
	const int err = pmcyc_open(&c, args[0] ? number(args[0]) : 0);
	struct sigaction action;

	require(sigaction(SIGILL, NULL, &action) == 0 && action.sa_handler == SIG_DFL);
	if (err)
		printf("%s\n", strerrorname_np(-err));
	else
		printf("%s %u\n", pmcyc_source_name(&c), pmcyc_counts(&c));
	pmcyc_close(&c);
	pmcyc_close(&c);
}

/* rate: prints the CPU's rate and the timer's, and a sleep of 0.1 s by two clocks. */
static void rate(char **args)
{
	uint64_t ours, kernel;

	(void)args;
	require(pmcyc_open(&c, 0) == 0);
	kernel = pmcyc_kernel_now_();
	ours = pmcyc_now_ns(&c);
	usleep(100000);
	ours = pmcyc_now_ns(&c) - ours;
	kernel = pmcyc_kernel_now_() - kernel;
	printf("{\"hz\": %lu, \"timer_hz\": %lu, \"now_ratio\": %f}\n", pmcyc_hz(&c),
	       pmcyc_timer_hz(&c), (double)ours / (double)kernel);
}

/* hold CPU [NAP_US]: times spans until stopped, and prints whether the last was estimated. */
static void hold(char **args)
{
	const volatile char *stop = stop_flag();
	struct pmcyc_span span;

	pin(number(args[0]));
	require(pmcyc_open(&c, 0) == 0 && pmcyc_counts(&c));
	ready();
	for (int stopped = 0; stopped < 2; stopped += *stop != 0) {
		const struct pmcyc_mark mark = pmcyc_begin(&c);

		if (args[1])
			usleep(number(args[1]));
		span = pmcyc_end(&c, mark);
		require(span.cycles < (uint64_t)1 << 40);
	}
	puts(span.flags & PMCYC_ESTIMATED ? "estimated" : "counted");
}

/* Spins for 0.1 ms, and requires that some such span is counted and unflagged. */
static void *count_some(void *clock)
{
	struct pmcyc_span span = { 0 };

	for (int tries = 0; tries < 10000; tries++) {
		const struct pmcyc_mark mark = pmcyc_begin(clock);
		const uint64_t start = pmcyc_now_ns(clock);

		while (pmcyc_now_ns(clock) - start < 100000)
			;
		span = pmcyc_end(clock, mark);
		if (!span.flags && span.cycles > 99000 && span.cycles < 101000)
			return NULL;
	}
	die("no good span from %s at %lu Hz: %lu cycles, flags %#x", pmcyc_source_name(clock),
	    pmcyc_hz(clock), span.cycles, span.flags);
}

static void *count_with_own_clock(void *cpu)
{
	struct pmcyc_clock own;

	pin((long)cpu);
	require(pmcyc_open(&own, PMCYC_NEED_CYCLES) == 0);
	count_some(&own);
	pmcyc_close(&own);
	return NULL;
}

static void threads(char **args)
{
	pthread_t all[4];

	(void)args;
	for (long i = 0; i < 4; i++) /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
		require(pthread_create(&all[i], NULL, count_with_own_clock, (void *)(i % 2)) == 0);
	for (int i = 0; i < 4; i++)
		pthread_join(all[i], NULL);
}

static void hand_over(char **args)
{
	pthread_t other;

	(void)args;
	require(pmcyc_open(&c, PMCYC_NEED_CYCLES) == 0);
	require(pthread_create(&other, NULL, count_some, &c) == 0);
	pthread_join(other, NULL);
	count_some(&c);
	pmcyc_close(&c);
	usleep(1000);
}

static void across_fork(char **args)
{
	struct pmcyc_mark mark;
	int status = 0;

	(void)args;
	require(pmcyc_open(&c, PMCYC_NEED_CYCLES) == 0);
	mark = pmcyc_begin(&c);
	if (fork() == 0) {
		const struct pmcyc_span span = pmcyc_end(&c, mark);

		require(span.flags & PMCYC_SPOILED && span.flags & PMCYC_ESTIMATED);
		require(span.cycles > 0 && span.cycles < (uint64_t)1 << 40);
		count_some(&c);
		pmcyc_close(&c);
		exit(0);
	}
	require(wait(&status) > 0 && status == 0);
	if (fork() == 0) {
		require(!(pmcyc_cycles(&c).flags & PMCYC_ESTIMATED));
		exit(0);
	}
	require(wait(&status) > 0 && status == 0);
	count_some(&c);
}

/* every-cpu N: one clock counts on each of N CPUs in turn. */
static void every_cpu(char **args)
{
	uint64_t last = 0, now = 0;

	require(pmcyc_open(&c, PMCYC_NEED_CYCLES) == 0);
	for (long i = 0; i < 2 * number(args[0]); i++) {
		struct pmcyc_count count;

		pin(i % number(args[0]));
		count_some(&c);
		count = pmcyc_cycles(&c);
		require(!count.flags && pmcyc_now_ns(&c) > now);
		if (pmcyc_counts(&c) & PMCYC_COUNTS_THREAD)
			require(count.cycles > last + 99000);
		last = count.cycles;
		now = pmcyc_now_ns(&c);
	}
}

/* With cpus=0: a thread that strays to CPU 1 gets estimates, and no SIGILL. */
static void stray(char **args)
{
	struct pmcyc_mark mark;

	(void)args;
	pin(0);
	require(pmcyc_open(&c, PMCYC_NEED_MODULE) == 0);
	mark = pmcyc_begin(&c);
	pin(1);
	require(pmcyc_end(&c, mark).flags == (PMCYC_SPOILED | PMCYC_ESTIMATED));
	require(pmcyc_end(&c, pmcyc_begin(&c)).flags & PMCYC_ESTIMATED);
	require(pmcyc_end_cycles(&c, pmcyc_begin_cycles(&c)).flags & PMCYC_ESTIMATED);
	require(pmcyc_cycles(&c).flags == PMCYC_ESTIMATED);
	pin(0);
	count_some(&c);
}

static long resources(void)
{
	DIR *fds = opendir("/proc/self/fd");
	FILE *statm = fopen("/proc/self/statm", "r");
	char pages[64];
	long total = 0;

	require(fds && statm && fgets(pages, sizeof(pages), statm));
	while (readdir(fds))
		total++;
	closedir(fds);
	fclose(statm);
	return total + number(pages);
}

/* Prints the least time that opening took, in ns, and checks that closing undoes it. */
static void reopen(char **args)
{
	const long before = (resources(), resources());
	uint64_t least = UINT64_MAX;

	(void)args;
	for (int i = 0; i < 20; i++) {
		const uint64_t start = pmcyc_kernel_now_();

		require(pmcyc_open(&c, 0) == 0);
		if (pmcyc_kernel_now_() - start < least)
			least = pmcyc_kernel_now_() - start;
		pmcyc_close(&c);
		usleep(100);
	}
	require(resources() == before);
	printf("%lu\n", least);
}

/* Calls that fail inside the header, as opening the module does without it, leave errno alone. */
static void keeps_errno(char **args)
{
	(void)args;
	errno = EDOM;
	require(pmcyc_open(&c, 0) == 0);
	pmcyc_end(&c, pmcyc_begin(&c));
	pmcyc_close(&c);
	require(errno == EDOM);
}

/* exec PROGRAM...: with a clock open. */
static void exec_with_clock(char **args)
{
	require(pmcyc_open(&c, 0) == 0);
	require(execvp(args[0], args) == 0);
}

int main(int argc, char **argv)
{
	static const struct scenario list[] = {
		{ "open", open_and_tell },
		{ "rate", rate },
		{ "hold", hold },
		{ "threads", threads },
		{ "hand-over", hand_over },
		{ "fork", across_fork },
		{ "every-cpu", every_cpu },
		{ "stray", stray },
		{ "reopen", reopen },
		{ "errno", keeps_errno },
		{ "exec", exec_with_clock },
		{ NULL, NULL },
	};

	(void)argc;
	return run_scenario(list, argv);
}
