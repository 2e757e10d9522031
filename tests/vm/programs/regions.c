// SPDX-License-Identifier: MIT
/* events.h around known work. Each region is printed as an array of counts and flags. */
#include <math.h>
#include <pmcyc/events.h>
#include <sys/wait.h>

#include "support.h"

static struct pmcyc_events e;

static void print_region(void)
{
	for (size_t i = 0; i < e.count; i++)
		printf("%s{\"count\": %.0f, \"flags\": %u}", i ? ", " : "[",
		       isnan(e.event[i].count) ? -1 : e.event[i].count, e.event[i].flags);
	puts("]");
}

static void region(uint64_t instructions)
{
	pmcyc_events_begin(&e);
	spin(instructions / 2);
	pmcyc_events_end(&e);
	print_region();
}

/* count NAMES INSTRUCTIONS: five regions. */
static void count(char **args)
{
	for (int i = 0; i < 5; i++)
		region(number(args[1]));
}

/* hop NAMES: a region on each of four CPUs, and then two that cross between core types. */
static void hop(char **args)
{
	(void)args;
	for (int cpu = 0; cpu < 4; cpu++) {
		pin(cpu);
		region(2001000);
	}
	for (int cpu = 0; cpu < 4; cpu += 3) {
		pmcyc_events_begin(&e);
		spin(500000);
		pin(cpu);
		spin(500000);
		pmcyc_events_end(&e);
		print_region();
	}
}

static void in_child(char **args)
{
	int status;

	(void)args;
	if (fork() == 0) {
		region(1000);
		pmcyc_events_close(&e);
		exit(0);
	}
	require(wait(&status) > 0 && status == 0);
	region(1000);
}

/* With reads forbidden from here on, only a user-space read can give a count. */
static void without_descriptors(char **args)
{
	(void)args;
	require(close_range(3, ~0U, 0) == 0);
	region(1000);
}

int main(int argc, char **argv)
{
	static const struct scenario list[] = {
		{ "count", count },   { "hop", hop },
		{ "fork", in_child }, { "closed", without_descriptors },
		{ NULL, NULL },
	};
	int err;

	require(argc > 2);
	err = pmcyc_events_open(&e, argv[2]);
	if (err)
		printf("%s %s\n", strerrorname_np(-err), e.event[e.count].name);
	else
		run_scenario(list, argv);
	pmcyc_events_close(&e);
	return 0;
}
