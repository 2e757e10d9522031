// SPDX-License-Identifier: MIT
/* bench.h and poll.h on work of a known size, under -icount. PMCYC_SOURCE chooses the source. */
#include <pmcyc/bench.h>
#include <pmcyc/poll.h>
#include <pthread.h>

#include "support.h"

static struct pmcyc_clock c;

static void spin_for(void *rounds)
{
	spin(*(uint64_t *)rounds);
}

static void long_setup(void *unused)
{
	(void)unused;
	spin(5000);
}

static void hop(void *unused)
{
	static long calls;

	(void)unused;
	if (++calls % 3 == 0)
		pin(calls / 3 % 2);
}

static void bench(char **args)
{
	struct pmcyc_bench b[4];

	(void)args;
	for (int i = 0; i < 4; i++) {
		pmcyc_bench_init(&b[i], &c, "");
		b[i].samples = 40;
		b[i].warm_up_seconds = 1e-4;
	}
	b[0].items = 100;
	PMCYC_BENCH_LOOP(&b[0])
		__asm__ volatile(".rept 100\nnop\n.endr");
	b[1].setup = long_setup;
	PMCYC_BENCH_LOOP(&b[1])
		__asm__ volatile(".rept 100\nnop\n.endr");
	PMCYC_BENCH_LOOP(&b[2])
		(void)strlen("the optimiser removes this");
	b[3].repetitions = 1;
	PMCYC_BENCH_LOOP(&b[3])
		hop(NULL);
	pmcyc_bench_print_json(b, 4, stdout);
}

/* Each sample is one short span. */
static void single(char **args)
{
	struct pmcyc_bench b;

	(void)args;
	pmcyc_bench_init(&b, &c, "");
	b.samples = 500;
	b.repetitions = 1;
	b.warm_up_seconds = 1e-4;
	PMCYC_BENCH_LOOP(&b)
		__asm__ volatile(".rept 1000\nnop\n.endr");
	pmcyc_bench_print_json(&b, 1, stdout);
}

/* interrupted CYCLES [EVENTS]: single samples, of which the timer's interrupt hits some or all. */
static void interrupted(char **args)
{
	const uint64_t rounds = number(args[0]) / 2;
	struct pmcyc_bench b;

	keep_the_cpu();
	pmcyc_bench_init(&b, &c, "");
	b.samples = rounds < 1000000 ? 500 : 10;
	b.repetitions = 1;
	b.warm_up_seconds = 1e-4;
	b.events = args[1];
	PMCYC_BENCH_LOOP(&b)
		spin(rounds);
	pmcyc_bench_print_json(&b, 1, stdout);
}

/* events NAMES */
static void with_events(char **args)
{
	struct pmcyc_bench b;

	pmcyc_bench_init(&b, &c, "");
	b.events = args[0];
	b.samples = 20;
	b.warm_up_seconds = 1e-4;
	PMCYC_BENCH_LOOP(&b)
		__asm__ volatile(".rept 100\nnop\n.endr");
	pmcyc_bench_print_json(&b, 1, stdout);
	pmcyc_bench_print(&b, 1, stderr);
	pmcyc_bench_free(&b);
}

/* saved ROUNDS */
static void saved(char **args)
{
	const uint64_t rounds = number(args[0]);
	struct pmcyc_bench b;

	pmcyc_bench_init(&b, &c, "spin");
	b.samples = 40;
	b.warm_up_seconds = 1e-4;
	PMCYC_BENCH_LOOP(&b)
		spin(rounds);
	pmcyc_bench_print_json(&b, 1, stdout);
	pmcyc_bench_free(&b);
}

/* amortised CYCLES: a step of 100 cycles, and one of so many at every 1,024th. */
static void amortised(char **args)
{
	const uint64_t flush = number(args[0]);
	struct pmcyc_bench b;
	uint64_t calls = 0;

	pmcyc_bench_init(&b, &c, "append");
	b.warm_up_seconds = 1e-4;
	PMCYC_BENCH_LOOP(&b)
		spin(++calls % 1024 ? 50 : 50 + flush / 2);
	pmcyc_bench_print_json(&b, 1, stdout);
	pmcyc_bench_print(&b, 1, stderr);
	pmcyc_bench_free(&b);
}

/* compare ROUNDS ROUNDS */
static void compare(char **args)
{
	uint64_t rounds[2] = { number(args[0]), number(args[1]) };
	struct pmcyc_comparison result;
	struct pmcyc_bench b[2];

	for (int i = 0; i < 2; i++) {
		pmcyc_bench_init(&b[i], &c, args[i]);
		b[i].run = spin_for;
		b[i].data = &rounds[i];
		b[i].warm_up_seconds = 1e-4;
	}
	b[0].samples = 100;
	b[0].events = "instructions";
	result = pmcyc_bench_compare(&b[0], &b[1]);
	pmcyc_comparison_print_json(&result, stdout);
}

/* Three empty polls of 10,000 cycles to one of 8 packets and 90,000; one poll sleeps. */
static void poll_loop(char **args)
{
	static struct pmcyc_poll meter;
	struct pmcyc_poll_summary s;

	(void)args;
	pmcyc_poll_init(&meter, &c);
	for (int i = 0; i < 401; i++) {
		spin(i % 4 == 3 ? 45000 : 5000);
		if (i == 200)
			usleep(50000);
		pmcyc_poll_record(&meter, i % 4 == 3 ? 8 : 0);
	}
	s = pmcyc_poll_summarise(&meter);
	require(s.polls + s.spoiled == 401 && s.packets == 8 * (s.polls - s.empty_polls));
	require(pmcyc_hist_percentile(&meter.bursts, 50) == 8);
	printf("{\"share\": %f, \"each\": %f, \"spoiled\": %lu, \"flags\": %u}\n", s.empty_share,
	       s.cycles_per_packet, s.spoiled, s.flags);
}

static struct pmcyc_poll_loop loop;
static struct pmcyc_poll_queue queues[2];
static int loop_ended, readings, went_back;

static void *read_meanwhile(void *unused)
{
	for (uint64_t last = 0; !__atomic_load_n(&loop_ended, __ATOMIC_RELAXED); usleep(2000)) {
		const uint64_t packets = pmcyc_poll_queue_summarise(&queues[0], NULL).packets;

		went_back += packets < last || pmcyc_poll_try_received(&queues[0], 1);
		readings += packets > last;
		/* A few times, keep the CPU for longer than a poll's work, to cause a gap. */
		if (readings <= 5)
			spin(150000);
		last = packets;
	}
	return unused;
}

/* Each of two queues has 4 packets of 10,000 cycles in every poll. */
static void two_queues(char **args)
{
	struct pmcyc_poll_summary s;
	pthread_t reader;

	(void)args;
	pmcyc_poll_loop_init(&loop, &c);
	for (int i = 0; i < 2; i++)
		pmcyc_poll_queue_init(&queues[i], &loop, 7 + i);
	require(!pthread_create(&reader, NULL, read_meanwhile, NULL));
	for (int i = 0; i < 8000; i++) {
		pmcyc_poll_received(&queues[i % 2], 4);
		spin(20000);
	}
	__atomic_store_n(&loop_ended, 1, __ATOMIC_RELAXED);
	pthread_join(reader, NULL);
	s = pmcyc_poll_queue_summarise(&queues[0], NULL);
	printf("{\"each\": %f, \"polls\": %lu, \"readings\": %d, \"went_back\": %d}\n",
	       s.cycles_per_packet, s.polls, readings, went_back);
	pmcyc_poll_loop_print(&loop, stderr);
}

int main(int argc, char **argv)
{
	static const struct scenario list[] = {
		{ "bench", bench },
		{ "single", single },
		{ "events", with_events },
		{ "compare", compare },
		{ "poll", poll_loop },
		{ "saved", saved },
		{ "amortised", amortised },
		{ "queues", two_queues },
		{ "interrupted", interrupted },
		{ NULL, NULL },
	};

	(void)argc;
	pin(0);
	require(pmcyc_open(&c, 0) == 0);
	return run_scenario(list, argv);
}
