// SPDX-License-Identifier: MIT
/* Time stamps, and their conversion to the kernel's clocks. */
#include <pmcyc.h>
#include <pmcyc/timebase.h>
#include <sys/timex.h>

#include "support.h"

static struct pmcyc_clock c;
static struct pmcyc_timebase base;

/* Prints how many sources there are, once each has given a stamp between two of the first's. */
static void one_zero(char **args)
{
	int sources = 0;

	(void)args;
	require(pmcyc_open(&c, 0) == 0);
	for (int source = 0; source < PMCYC_SOURCES; source++) {
		struct pmcyc_clock other;
		uint64_t before, stamp;

		if (pmcyc_open_source(&other, source))
			continue;
		before = pmcyc_now_ns(&c);
		stamp = pmcyc_now_ns(&other);
		require(before <= stamp && stamp <= pmcyc_now_ns(&c));
		pmcyc_close(&other);
		sources++;
	}
	printf("%d\n", sources);
}

/* A stamp, and the kernel's clocks on either side of it. */
struct moment {
	uint64_t stamp, monotonic[2], realtime[2];
};

static struct moment moment_now(void)
{
	struct moment m;

	m.realtime[0] = pmcyc_kernel_ns_(CLOCK_REALTIME);
	m.monotonic[0] = pmcyc_kernel_ns_(CLOCK_MONOTONIC);
	m.stamp = pmcyc_now_ns(&c);
	m.monotonic[1] = pmcyc_kernel_ns_(CLOCK_MONOTONIC);
	m.realtime[1] = pmcyc_kernel_ns_(CLOCK_REALTIME);
	return m;
}

static uint64_t outside(uint64_t ns, const uint64_t range[2])
{
	return ns < range[0] ? range[0] - ns : ns > range[1] ? ns - range[1] : 0;
}

static void report(const char *when, struct moment m)
{
	const uint64_t monotonic = pmcyc_now_to_monotonic(&base, m.stamp);
	const uint64_t realtime = pmcyc_now_to_realtime(&base, m.stamp);

	printf("{\"when\": \"%s\", \"monotonic\": %lu, \"realtime\": %lu, \"stated\": %lu, \"back\": [%ld, %ld]}\n",
	       when, outside(monotonic, m.monotonic), outside(realtime, m.realtime),
	       pmcyc_timebase_error_ns(&base, m.stamp),
	       (long)(pmcyc_monotonic_to_now(&base, monotonic) - m.stamp),
	       (long)(pmcyc_realtime_to_now(&base, realtime) - m.stamp));
}

static void set_frequency(long ppm)
{
	struct timex change = { .modes = ADJ_FREQUENCY, .freq = ppm * 65536 };

	require(adjtimex(&change) >= 0);
	usleep(100000);
}

static void step_date(long seconds)
{
	struct timex change = { .modes = ADJ_SETOFFSET, .time = { seconds, 0 } };

	require(adjtimex(&change) >= 0);
}

static struct moment sync_around_a_moment(void)
{
	struct moment m;

	usleep(100000);
	m = moment_now();
	usleep(100000);
	require(pmcyc_timebase_sync(&base) == 0);
	return m;
}

/* As root: NTP makes the kernel's clocks 400 ppm fast, and later steps the date. */
static void ntp(char **args)
{
	struct moment old;

	(void)args;
	require(pmcyc_open(&c, 0) == 0);
	set_frequency(400);
	require(pmcyc_timebase_init(&base, &c) == 0);
	report("at once", moment_now());
	usleep(100000);
	report("unsynced", moment_now());
	old = sync_around_a_moment();
	report("between", old);
	usleep(100000);
	report("after", moment_now());
	step_date(100);
	report("stepped", sync_around_a_moment());
	report("after the step", sync_around_a_moment());
	report("before the step", old);
	step_date(-100);
	set_frequency(0);
}

static long time_asleep(void)
{
	return (long)(pmcyc_kernel_ns_(CLOCK_BOOTTIME) - pmcyc_kernel_ns_(CLOCK_MONOTONIC));
}

/* suspend COMMAND: stamps before and after a command that suspends the machine. */
static void suspend(char **args)
{
	const long slept = time_asleep();
	struct moment before, after;

	require(pmcyc_open(&c, 0) == 0 && pmcyc_timebase_init(&base, &c) == 0);
	before = sync_around_a_moment();
	require(system(args[0]) == 0); /* NOLINT(cert-env33-c) */
	sync_around_a_moment();
	after = sync_around_a_moment();
	report("before", before);
	report("after", after);
	printf("{\"asleep\": %ld, \"by_the_kernel\": %ld}\n",
	       (long)(after.stamp - before.stamp - (after.monotonic[0] - before.monotonic[0])),
	       time_asleep() - slept);
}

int main(int argc, char **argv)
{
	static const struct scenario list[] = {
		{ "one-zero", one_zero },
		{ "ntp", ntp },
		{ "suspend", suspend },
		{ NULL, NULL },
	};

	(void)argc;
	return run_scenario(list, argv);
}
