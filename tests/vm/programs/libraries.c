// SPDX-License-Identifier: MIT
/* Clocks in several libraries of one program, under -icount. PMCYC_SOURCE chooses the source. */
#include <dlfcn.h>
#include <pthread.h>

#include "library/library.h"
#include "support.h"

#define SAMPLES 9

#define MEDIAN(expression)                        \
	({                                        \
		double values[SAMPLES];           \
		for (int n = 0; n < SAMPLES; n++) \
			values[n] = (expression); \
		sort(values, SAMPLES);            \
		values[SAMPLES / 2];              \
	})

static void *handle;

static const struct library *load(const char *path)
{
	handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
	if (!handle)
		die("%s", dlerror());
	return dlsym(handle, "library");
}

/* overheads LIBRARY...: each opens a clock, and each times 100 nops on it. */
static void overheads(char **args)
{
	for (char **opener = args; *opener; opener++) {
		struct pmcyc_clock c;

		require(load(*opener)->open(&c) == 0);
		for (char **user = args; *user; user++) {
			const struct library *l = load(*user);
			const double first = (double)l->time_100_nops(&c).cycles;

			printf("{\"opener\": \"%s\", \"user\": \"%s\", \"first\": %.0f, ", *opener,
			       *user, first);
			printf("\"cycles\": %.0f, ", MEDIAN(l->time_100_nops(&c).cycles));
			printf("\"below_noise\": %.0f, ",
			       MEDIAN(!!(l->time_100_nops(&c).flags & PMCYC_BELOW_NOISE)));
			printf("\"untimed\": %.0f}\n", MEDIAN(l->count_100_nops(&c).cycles));
		}
		pmcyc_close(&c);
	}
}

/* events LIBRARY...: likewise with events.h. */
static void events(char **args)
{
	static struct pmcyc_events e;

	for (char **opener = args; *opener; opener++) {
		require(load(*opener)->open_events(&e) == 0);
		for (char **user = args; *user; user++) {
			const struct library *l = load(*user);

			printf("{\"opener\": \"%s\", \"user\": \"%s\", \"count\": %.0f}\n", *opener,
			       *user, MEDIAN((l->count_events_of_100_nops(&e), e.event[0].count)));
		}
		pmcyc_events_close(&e);
	}
}

static __attribute__((noinline)) struct pmcyc_span
around(struct pmcyc_clock *outer, const struct library *l, struct pmcyc_clock *inner)
{
	const struct pmcyc_mark mark = pmcyc_begin(outer);

	l->time_1000_nops(inner);
	return pmcyc_end(outer, mark);
}

/* nested LIBRARY: a span around the library's, on the same clock and on one of its own. */
static void nested(char **args)
{
	const struct library *l = load(args[0]);
	struct pmcyc_clock ours, theirs;
	struct pmcyc_mark mark, inner;

	require(pmcyc_open(&ours, 0) == 0 && l->open(&theirs) == 0);
	printf("{\"same\": %.0f, ", MEDIAN(around(&ours, l, &ours).cycles));
	printf("\"other\": %.0f, ", MEDIAN(around(&ours, l, &theirs).cycles));
	printf("\"flags\": %.0f, ", MEDIAN(around(&ours, l, &theirs).flags & ~PMCYC_ESTIMATED));
	printf("\"inner\": %.0f}\n",
	       MEDIAN((pmcyc_begin(&ours), l->time_1000_nops(&theirs).cycles)));

	/* Whichever clock looks first after a switch, the other must see it too. */
	mark = pmcyc_begin(&ours);
	inner = pmcyc_begin(&theirs);
	usleep(100);
	l->time_1000_nops(&theirs);
	require(pmcyc_end(&ours, mark).flags & PMCYC_PREEMPTED);
	require(pmcyc_end(&theirs, inner).flags & PMCYC_PREEMPTED);
}

/* unload LIBRARY OTHER: the first opens a clock, and is unloaded with it open. */
static void unload(char **args)
{
	const struct library *stays = load(args[1]), *goes = load(args[0]);
	struct pmcyc_clock c;

	require(goes->open(&c) == 0);
	stays->time_100_nops(&c);
	goes->time_100_nops(&c);
	require(dlclose(handle) == 0 && !dlopen(args[0], RTLD_NOW | RTLD_NOLOAD));
	usleep(1000);
	printf("%.0f\n", MEDIAN(stays->time_100_nops(&c).cycles));
	usleep(1000);
	pmcyc_close(&c);
}

static void *preempt_often(void *unused)
{
	keep_the_cpu();
	for (unsigned int i = 0;; i++)
		usleep(100 + i % 37);
	return unused;
}

/* preempted LIBRARY: its spans and regions, while another thread takes the CPU at odd moments. */
static void preempted(char **args)
{
	const struct library *l = load(args[0]);
	static struct pmcyc_events e;
	struct pmcyc_clock c;
	pthread_t thread;
	int spoiled = 0;

	require(l->open(&c) == 0 && l->open_events(&e) == 0);
	require(pthread_create(&thread, NULL, preempt_often, NULL) == 0);
	while (spoiled < 2000) {
		spoiled += (l->time_100_nops(&c).flags & PMCYC_SPOILED) != 0;
		spoiled += (l->count_100_nops(&c).flags & PMCYC_SPOILED) != 0;
		if (spoiled > 1500)
			l->count_events_of_100_nops(&e);
	}
}

int main(int argc, char **argv)
{
	static const struct scenario list[] = {
		{ "overheads", overheads }, { "events", events },	{ "nested", nested },
		{ "unload", unload },	    { "preempted", preempted }, { NULL, NULL },
	};

	(void)argc;
	pin(0);
	return run_scenario(list, argv);
}
