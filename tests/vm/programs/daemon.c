// SPDX-License-Identifier: MIT
/* What daemons do to their descriptors, under -icount. PMCYC_SOURCE chooses the source. */
#include <pmcyc.h>
#include <pmcyc/events.h>
#include <pmcyc/trace.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "support.h"

#define FILES 4

static struct pmcyc_clock c;

/* The program's own files get the numbers that ours had. A read would empty one. */
static void close_all_and_open_files(void)
{
	closefrom(3);
	for (int fd = 3; fd < 3 + FILES; fd++)
		require(eventfd(77, EFD_NONBLOCK) == fd);
}

static void require_files_untouched(void)
{
	for (int fd = 3; fd < 3 + FILES; fd++) {
		eventfd_t value = 0;

		require(eventfd_read(fd, &value) == 0 && value == 77);
	}
}

/* Returns how many of some spans had no flag. Each of those must be right. */
static int time_some(struct pmcyc_clock *clock)
{
	int clean = 0, too_long = 0; /* as one with an interrupt is */

	for (int i = 0; i < 10; i++) {
		const struct pmcyc_mark mark = (usleep(100), pmcyc_begin(clock));
		const struct pmcyc_span span = (spin(50000), pmcyc_end(clock, mark));

		too_long += !span.flags && span.cycles > 101000;
		if (!span.flags && (span.cycles < 99000 || too_long > 4))
			die("%lu cycles with no flag", span.cycles);
		clean += !span.flags;
	}
	return clean;
}

static void closed(char **args)
{
	struct pmcyc_count before, after;

	(void)args;
	require(pmcyc_open(&c, PMCYC_NEED_CYCLES) == 0);
	spin(1000000);
	before = pmcyc_cycles(&c);
	close_all_and_open_files();
	require(time_some(&c) >= 7);
	after = pmcyc_cycles(&c);
	require(after.flags != before.flags || after.cycles - before.cycles - 1000000 < 50000000);
	pmcyc_close(&c);
	require_files_untouched();
}

/* With no descriptor to spare, the clock cannot open its source again. */
static void closed_for_good(char **args)
{
	const struct rlimit limit = { 3 + FILES, 3 + FILES };

	(void)args;
	require(pmcyc_open(&c, PMCYC_NEED_CYCLES) == 0);
	close_all_and_open_files();
	require(setrlimit(RLIMIT_NOFILE, &limit) == 0);
	time_some(&c);
	pmcyc_close(&c);
	require_files_untouched();
}

/* A second clock gets the first one's numbers. */
static void reused_by_a_clock(char **args)
{
	struct pmcyc_clock second;

	(void)args;
	require(pmcyc_open(&c, PMCYC_NEED_CYCLES) == 0);
	closefrom(3);
	require(pmcyc_open(&second, PMCYC_NEED_CYCLES) == 0);
	pmcyc_close(&c);
	require(fcntl(3, F_GETFD) >= 0);
	require(time_some(&second) >= 7);
}

static void daemonised(char **args)
{
	int status = 0;

	(void)args;
	close(STDIN_FILENO);
	require(pmcyc_open(&c, PMCYC_NEED_CYCLES) == 0);
	require(open("/dev/null", O_RDONLY) == STDIN_FILENO);
	if (fork() == 0) {
		close_all_and_open_files();
		require(time_some(&c) >= 7);
		pmcyc_close(&c);
		require_files_untouched();
		exit(0);
	}
	require(wait(&status) > 0 && status == 0);
}

static void events(char **args)
{
	static struct pmcyc_events e;

	(void)args;
	require(pmcyc_events_open(&e, "instructions,task-clock") == 0);
	close_all_and_open_files();
	for (int i = 0; i < 3; i++) {
		pmcyc_events_begin(&e);
		spin(50000);
		pmcyc_events_end(&e);
		require(e.event[0].flags & PMCYC_EVENT_NOT_COUNTED ||
			(e.event[0].count > 99990 && e.event[0].count < 130000));
		require(e.event[1].flags & PMCYC_EVENT_NOT_COUNTED);
	}
	/* Its page still serves. */
	require(!e.user_read || !e.event[0].flags);
	pmcyc_events_close(&e);
	require_files_untouched();
}

static void zeroed(char **args)
{
	static struct pmcyc_events e;

	(void)args;
	pmcyc_close(&c);
	pmcyc_events_close(&e);
	require(fcntl(STDIN_FILENO, F_GETFD) >= 0);
}

/* Keeps a clock open, with no descriptor, until stopped. */
static void hold(char **args)
{
	const volatile char *stop = stop_flag();

	(void)args;
	require(pmcyc_open(&c, PMCYC_NEED_MODULE) == 0);
	closefrom(3);
	ready();
	while (!*stop)
		usleep(10000);
}

static void *work(void *unused)
{
	for (int i = 0; i < 20; i++) {
		PMCYC_TRACE_SCOPE("work");

		spin(50000);
	}
	return unused;
}

/* To be recorded: the recorder's descriptors are closed, and then their numbers taken. */
static void recorded(char **args)
{
	pthread_t threads[2];

	(void)args;
	work(NULL);
	close_all_and_open_files();
	for (int fd = 700; fd < 702; fd++)
		require(dup2(fd - 700 + 3, fd) == fd);
	for (int i = 0; i < 2; i++)
		require(pthread_create(&threads[i], NULL, work, NULL) == 0);
	for (int i = 0; i < 2; i++)
		pthread_join(threads[i], NULL);
	work(NULL);
	require(fcntl(700, F_GETFD) == 0 && fcntl(701, F_GETFD) == 0);
	require_files_untouched();
}

int main(int argc, char **argv)
{
	static const struct scenario list[] = {
		{ "closed", closed },
		{ "closed-for-good", closed_for_good },
		{ "reused-by-a-clock", reused_by_a_clock },
		{ "daemonised", daemonised },
		{ "events", events },
		{ "zeroed", zeroed },
		{ "hold", hold },
		{ "recorded", recorded },
		{ NULL, NULL },
	};

	(void)argc;
	pin(0);
	return run_scenario(list, argv);
}
