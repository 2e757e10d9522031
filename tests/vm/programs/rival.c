// SPDX-License-Identifier: MIT
/* Other users of perf. Each runs until it is stopped, and fails if its own events did not count. */
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "support.h"

static int open_event(struct perf_event_attr attr, long cpu)
{
	int fd;

	attr.size = sizeof(attr);
	attr.type = PERF_TYPE_RAW;
	attr.config = 0x11;
	fd = (int)syscall(SYS_perf_event_open, &attr, cpu < 0 ? 0 : -1, cpu, -1, 0);
	require(fd >= 0);
	return fd;
}

static uint64_t count_of(int fd)
{
	uint64_t count = 0;

	require(read(fd, &count, sizeof(count)) >= 0);
	return count;
}

static void wait_for_stop(void)
{
	const volatile char *stop = stop_flag();

	while (!*stop)
		usleep(10000);
}

/* Holds this event on each of these CPUs until the test stops the program. */
static void hold_event(struct perf_event_attr attr, char **cpus)
{
	int fd = -1;

	for (; *cpus; cpus++)
		fd = open_event(attr, number(*cpus));
	ready();
	wait_for_stop();
	require(count_of(fd) > 0);
}

/* pinned CPU...: what the NMI watchdog does. */
static void pinned(char **args)
{
	hold_event((struct perf_event_attr){ .pinned = 1 }, args);
}

/*
 * wide CPU...: the same, with all 64 bits of the counter. A 32-bit event overflows every two
 * seconds at 1 GHz, and each overflow interrupts its CPU.
 */
static void wide(char **args)
{
	hold_event((struct perf_event_attr){ .pinned = 1, .config1 = 1 }, args);
}

/* later CPU FILE [exclusive]: the same, but enabled once FILE exists, which it then removes. */
static void later(char **args)
{
	const int fd = open_event(
		(struct perf_event_attr){ .pinned = 1, .disabled = 1, .exclusive = !!args[2] },
		number(args[0]));

	ready();
	while (access(args[1], F_OK))
		usleep(10000);
	require(ioctl(fd, PERF_EVENT_IOC_ENABLE, 0) == 0);
	unlink(args[1]);
	wait_for_stop();
	require(count_of(fd) > 0);
}

/* fill CPU: pinned events on every counter. */
static void fill(char **args)
{
	int fd;

	do {
		fd = open_event((struct perf_event_attr){ .pinned = 1 }, number(args[0]));
		usleep(1000);
	} while (count_of(fd));
	close(fd);
	ready();
	wait_for_stop();
}

/* churn CPU: opens, samples and closes, as fast as it can. */
static void churn(char **args)
{
	const volatile char *stop = stop_flag();
	uint64_t total = 0;

	for (long round = 0; !*stop || !total; round++) {
		struct perf_event_attr attr = { .size = sizeof(attr),
						.sample_period = round & 2 ? 500000 : 0 };
		const int fd = (int)syscall(SYS_perf_event_open, &attr, round & 1 ? 0 : -1,
					    round & 1 ? -1 : number(args[0]), -1, 0);

		/* The first events take long to open. */
		if (round == 4)
			ready();
		usleep(1000);
		/* It fails while the CPU is offline. */
		if (fd >= 0) {
			total += count_of(fd);
			close(fd);
		}
	}
}

/* toggle CPU: reschedules each millisecond. It closes nothing, as that waits long for RCU on RT. */
static void toggle(char **args)
{
	const volatile char *stop = stop_flag();
	const int fd = open_event((struct perf_event_attr){ .disabled = 1 }, number(args[0]));

	ready();
	do {
		require(ioctl(fd, PERF_EVENT_IOC_ENABLE, 0) == 0);
		usleep(1000);
		require(ioctl(fd, PERF_EVENT_IOC_DISABLE, 0) == 0);
	} while (!*stop);
	require(count_of(fd) > 0);
}

/* hog CPU: no user of perf, but a poll loop that no other thread can preempt. */
static void hog(char **args)
{
	const volatile char *stop = stop_flag();

	pin(number(args[0]));
	ready();
	require(sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 99 }) == 0);
	while (!*stop)
		spin(1000);
}

int main(int argc, char **argv)
{
	static const struct scenario list[] = {
		{ "pinned", pinned }, { "later", later }, { "fill", fill }, { "churn", churn },
		{ "toggle", toggle }, { "hog", hog },	  { "wide", wide }, { NULL, NULL },
	};

	(void)argc;
	return run_scenario(list, argv);
}
