// SPDX-License-Identifier: MIT
/*
 * moved CALL MOVES: a child makes one checked call in a loop, while it is moved
 * between CPUs 0 and 1. Prints how many of its results were flagged, and how many not.
 */
#include <pmcyc/events.h>
#include <pmcyc/poll.h>
#include <pmcyc/trace.h>
#include <sys/wait.h>

#include "support.h"

static struct pmcyc_clock c;
static struct pmcyc_poll meter;
static struct pmcyc_events e;

static volatile struct {
	long results[2], stop;
} * shared;

static unsigned int span(void)
{
	return pmcyc_end(&c, pmcyc_begin(&c)).flags;
}

static unsigned int cycles_span(void)
{
	return pmcyc_end_cycles(&c, pmcyc_begin_cycles(&c)).flags;
}

static unsigned int one_read(void)
{
	return pmcyc_cycles(&c).flags;
}

static unsigned int poll(void)
{
	const uint64_t before = meter.queue_.counts_.spoiled;

	pmcyc_poll_record(&meter, 0);
	return meter.queue_.counts_.spoiled != before;
}

static unsigned int mark(void)
{
	PMCYC_TRACE_SCOPE("mark");

	return 0;
}

static unsigned int region(void)
{
	pmcyc_events_begin(&e);
	pmcyc_events_end(&e);
	return e.event[0].flags & (PMCYC_EVENT_NOT_COUNTED | PMCYC_EVENT_SCALED);
}

static void child(const char *name)
{
	unsigned int (*const call)(void) = !strcmp(name, "span")   ? span :
					   !strcmp(name, "cycles") ? cycles_span :
					   !strcmp(name, "read")   ? one_read :
					   !strcmp(name, "mark")   ? mark :
					   !strcmp(name, "poll")   ? poll :
								     region;

	if (call == region) {
		require(pmcyc_events_open(&e, name) == 0 && e.user_read);
	} else {
		require(pmcyc_open(&c, PMCYC_NEED_CYCLES) == 0);
		pmcyc_poll_init(&meter, &c);
	}
	while (!shared->stop)
		shared->results[call() != 0]++;
	exit(0);
}

int main(int argc, char **argv)
{
	int status = 0;
	pid_t pid;

	require(argc == 3);
	shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		      0);
	pin(0);
	pid = fork();
	if (!pid)
		child(argv[1]);
	for (long moves = 0; moves < number(argv[2]); moves++) {
		const long before = shared->results[0] + shared->results[1];
		cpu_set_t set;

		/* So that each move finds it in its loop. */
		while (shared->results[0] + shared->results[1] < before + 20) {
			usleep(300 + moves % 97);
			if (waitpid(pid, &status, WNOHANG))
				die("it ended with status %#x at move %ld", status, moves);
		}
		CPU_ZERO(&set);
		CPU_SET(!(moves % 2), &set);
		require(sched_setaffinity(pid, sizeof(set), &set) == 0);
	}
	shared->stop = 1;
	require(wait(&status) == pid && status == 0);
	printf("{\"clean\": %ld, \"flagged\": %ld}\n", shared->results[0], shared->results[1]);
	return 0;
}
