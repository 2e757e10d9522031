// SPDX-License-Identifier: MIT
/* Clocks on cores that change speed. PMCYC_SOURCE chooses the source. Each scenario prints JSON. */
#include <math.h>
#include <pmcyc/bench.h>
#include <pmcyc/poll.h>

#include "support.h"

#define SAMPLES 901

static struct pmcyc_clock c;

static void open_while_idle(void)
{
	let_the_core_slow_down();
	require(pmcyc_open(&c, 0) == 0);
}

/* The truth, from the timer alone. The best of three leaves an interrupt out. */
static double true_ghz(void)
{
	uint64_t least = UINT64_MAX;

	for (int i = 0; i < 3; i++) {
		const uint64_t start = pmcyc_now_ns(&c);
		uint64_t ns;

		spin(20000);
		ns = pmcyc_now_ns(&c) - start;
		least = ns < least ? ns : least;
	}
	return 40000 / (double)least;
}

/* "cycles" is even. */
static __attribute__((noinline)) struct pmcyc_span time_cycles(uint64_t cycles)
{
	uint64_t rounds = cycles / 2;

	PMCYC_HIDE(rounds);
	const struct pmcyc_mark mark = pmcyc_begin(&c);

	spin(rounds);
	return pmcyc_end(&c, mark);
}

static bool is_flagged(struct pmcyc_span span)
{
	/* That one says that the span is short, and not that it is wrong. */
	return (span.flags & ~PMCYC_BELOW_NOISE) != (pmcyc_counts(&c) ? 0 : PMCYC_ESTIMATED);
}

/* With perf-syscall, a span that has a slow system call in it is an estimate. */
static bool had_a_slow_call(struct pmcyc_span span)
{
	return pmcyc_source_of(&c) == PMCYC_SOURCE_PERF_SYSCALL &&
	       (span.flags & ~PMCYC_BELOW_NOISE) == PMCYC_ESTIMATED;
}

/*
 * "span_mhz" is the median of each span's own cycles per microsecond. The medians of cycles and of
 * time may be those of different spans, since a few spans take their time from the timer.
 */
static void print_medians(uint64_t length, int samples)
{
	double cycles[SAMPLES], ns[SAMPLES], mhz[SAMPLES];
	int clean = 0, interrupted = 0, slow_calls = 0, too_long = 0;

	for (int i = 0; i < samples; i++) {
		struct pmcyc_span span;

		spin(1 + i % 37);
		span = time_cycles(length);
		/* The timer's interrupt is no fault of the clock's, and does not count as flagged. */
		interrupted += (span.flags & PMCYC_INTERRUPTED) != 0;
		slow_calls += had_a_slow_call(span);
		if (is_flagged(span))
			continue;
		cycles[clean] = (double)span.cycles;
		mhz[clean] = span.ns > 0 ? 1000 * (double)span.cycles / span.ns : 0;
		ns[clean++] = span.ns;
		too_long += span.cycles > length + 1000;
	}
	printf("{\"length\": %lu, \"cycles\": %.1f, \"ns\": %.2f, \"flagged\": %.3f, "
	       "\"slow_calls\": %.3f, \"too_long\": %.3f, \"mhz\": %.3f, \"span_mhz\": %.3f}\n",
	       length, clean ? pmcyc_stats_of_(cycles, clean).median : -1,
	       clean ? pmcyc_stats_of_(ns, clean).median : -1,
	       1 - (double)(clean + interrupted + slow_calls) / samples,
	       (double)slow_calls / samples, (double)too_long / samples,
	       1e9 / (double)pmcyc_cycles_to_ns(&c, 1000000),
	       clean ? pmcyc_stats_of_(mhz, clean).median : -1);
}

/* A program that starts on an idle machine and then works, as most do. */
static void from_idle(char **args)
{
	static const uint64_t lengths[] = { 40, 100, 1000 };

	(void)args;
	open_while_idle();
	let_the_core_speed_up();
	/* Some microseconds of spans are flagged while the clock learns the new speed. */
	for (int i = 0; i < 30; i++)
		time_cycles(20);
	for (size_t i = 0; i < sizeof(lengths) / sizeof(lengths[0]); i++)
		print_medians(lengths[i], SAMPLES);
	print_medians(100000, 301);
	print_medians(2000000, 41);
}

/* Runs "kind" for a millisecond: "spans", "cycles" for cycles-only spans, "polls" or "one" span. */
static void use_for_a_millisecond(const char *kind)
{
	static struct pmcyc_poll meter;
	const uint64_t start = pmcyc_now_ns(&c);
	const struct pmcyc_mark mark = pmcyc_begin(&c);

	pmcyc_poll_init(&meter, &c);
	while (pmcyc_now_ns(&c) - start < 1000000) {
		if (*kind == 's')
			time_cycles(100);
		else if (*kind == 'c')
			pmcyc_end_cycles(&c, pmcyc_begin_cycles(&c));
		else if (*kind == 'p')
			pmcyc_poll_record(&meter, 0);
	}
	if (*kind == 'o')
		pmcyc_end(&c, mark);
}

/* follow KIND...: pmcyc_hz() when busy and when idle again, on each CPU in turn. */
static void follow(char **kinds)
{
	open_while_idle();
	for (int turn = 0; kinds[turn]; turn++) {
		const int cpu = turn % (int)sysconf(_SC_NPROCESSORS_ONLN);
		uint64_t busy;

		pin(cpu);
		let_the_core_speed_up();
		use_for_a_millisecond(kinds[turn]);
		busy = pmcyc_hz(&c);
		let_the_core_slow_down();
		use_for_a_millisecond(kinds[turn]);
		printf("{\"kind\": \"%s\", \"cpu\": %d, \"busy\": %.3f, \"idle\": %.3f}\n",
		       kinds[turn], cpu, (double)busy / 1e6, (double)pmcyc_hz(&c) / 1e6);
	}
}

/*
 * far-apart SCALE: single spans of 40 to 200 cycles times SCALE, far apart, while the speed goes
 * up and down. Prints the worst clean ns.
 */
static void far_apart(char **args)
{
	static const uint64_t lengths[] = { 40, 100, 200 };
	double worst = 0, slowest = INFINITY, fastest = 0;
	int judged = 0;

	open_while_idle();
	for (int i = 0; i < 600; i++) {
		const uint64_t length = lengths[i % 3] * (uint64_t)number(args[0]);
		struct pmcyc_span span;
		double ghz;

		if (i % 100 == 99)
			let_the_core_slow_down();
		spin(i % 7 * 60000 + 1);
		ghz = true_ghz();
		span = time_cycles(length);
		slowest = fmin(slowest, ghz);
		fastest = fmax(fastest, ghz);
		/* Too many cycles mean an interrupt. */
		if (is_flagged(span) || span.cycles > length + 200 ||
		    fabs(true_ghz() / ghz - 1) > 0.01)
			continue;
		/* The truth is known to 1%. */
		worst = fmax(worst,
			     fabs(span.ns - (double)length / ghz) - (double)length / ghz / 100);
		judged++;
	}
	printf("{\"worst_ns\": %.1f, \"judged\": %d, \"speedup\": %.2f}\n", worst, judged,
	       fastest / slowest);
}

/* A server that was busy when it opened its clock, and now wakes for one request at a time. */
static void mostly_asleep(char **args)
{
	double ns[100];
	int flagged = 0;

	(void)args;
	let_the_core_speed_up();
	require(pmcyc_open(&c, 0) == 0);
	let_the_core_slow_down();
	for (int i = 0; i < 100; i++) {
		struct pmcyc_span span;

		usleep(1000);
		span = time_cycles(1000);
		ns[i] = span.ns;
		flagged += is_flagged(span) && !had_a_slow_call(span);
	}
	printf("{\"flagged\": %d, \"ns\": %.1f, \"mhz\": %.3f}\n", flagged,
	       pmcyc_stats_of_(ns, 100).median, (double)pmcyc_hz(&c) / 1e6);
}

/* The most cycles that one empty span takes while the clock learns a new speed. */
static void learning_cost(char **args)
{
	uint64_t least = UINT64_MAX;

	(void)args;
	/* The least of several tries leaves interrupts out. */
	for (int tries = 0; tries < 3; tries++) {
		uint64_t most = 0, slow;

		open_while_idle();
		slow = pmcyc_hz(&c);
		let_the_core_speed_up();
		pmcyc_begin(&c);
		for (int i = 0; i < 200; i++) {
			const uint64_t start = pmcyc_read_ordered();
			uint64_t cycles;

			time_cycles(2);
			cycles = pmcyc_read_ordered() - start;
			most = cycles > most ? cycles : most;
		}
		require(pmcyc_hz(&c) > 2 * slow);
		least = most < least ? most : least;
		pmcyc_close(&c);
	}
	printf("%lu\n", least);
}

/* The nanoseconds that the program spends on one empty span. */
static void span_time(char **args)
{
	uint64_t start;

	(void)args;
	open_while_idle();
	start = pmcyc_now_ns(&c);
	for (int i = 0; i < 1000; i++)
		time_cycles(2);
	printf("%lu\n", (pmcyc_now_ns(&c) - start) / 1000);
}

/* Spans on CPU 1 from a clock that was opened on CPU 0. */
static void other_core(char **args)
{
	(void)args;
	open_while_idle();
	pin(1);
	let_the_core_speed_up();
	print_medians(100, SAMPLES);
}

/* An estimated count goes on from where it was when the estimate of the rate changes. Prints MHz. */
static void estimated_count(char **args)
{
	uint64_t cycles, ns;

	(void)args;
	open_while_idle();
	let_the_core_speed_up();
	ns = pmcyc_now_ns(&c);
	cycles = pmcyc_cycles(&c).cycles;
	time_cycles(10000000);
	cycles = pmcyc_cycles(&c).cycles - cycles;
	ns = pmcyc_now_ns(&c) - ns;
	printf("{\"counted\": %.1f, \"learnt\": %.1f}\n",
	       (double)(int64_t)cycles * 1000 / (double)ns, (double)pmcyc_hz(&c) / 1e6);
}

/* Opens clocks at many moments of the governor's period. Prints each one's rate at the top speed. */
static void open_on_the_ramp(char **args)
{
	for (long i = 0; i < number(args[0]); i++) {
		let_the_core_slow_down();
		spin(1 + (uint64_t)random() % 1000000);
		require(pmcyc_open(&c, 0) == 0);
		let_the_core_speed_up();
		use_for_a_millisecond("spans");
		printf("%.3f\n", (double)pmcyc_hz(&c) / 1e6);
		pmcyc_close(&c);
	}
}

/* Two benchmarks of 1,000 cycles from idle, each with the milliseconds that it took. */
static void bench(char **args)
{
	struct pmcyc_bench b;

	open_while_idle();
	for (int i = 0; i < 2; i++) {
		const uint64_t start = pmcyc_now_ns(&c);

		pmcyc_bench_init(&b, &c, "");
		b.warm_up_seconds = args[0] ? strtod(args[0], NULL) : 0;
		b.samples = args[0] ? (size_t)number(args[1]) : 101;
		b.repetitions = 100;
		PMCYC_BENCH_LOOP(&b)
			spin(500);
		printf("{\"cycles\": %.1f, \"ns\": %.2f, \"changed\": %d, \"ms\": %.0f}\n",
		       b.result.cycles.median, b.result.ns.median,
		       !!(b.result.flags & PMCYC_RATE_CHANGED),
		       (double)(pmcyc_now_ns(&c) - start) / 1e6);
		pmcyc_bench_free(&b);
	}
}

/* From idle: three empty polls of 50,000 cycles to one of 8 packets and 450,000. */
static void poll_loop(char **args)
{
	static struct pmcyc_poll meter;
	struct pmcyc_poll_summary s;

	(void)args;
	open_while_idle();
	pmcyc_poll_init(&meter, &c);
	for (int i = 0; i < 1000; i++) {
		spin(i % 4 == 3 ? 225000 : 25000);
		pmcyc_poll_record(&meter, i % 4 == 3 ? 8 : 0);
	}
	s = pmcyc_poll_summarise(&meter);
	printf("{\"share\": %f, \"each\": %f, \"spoiled\": %lu}\n", s.empty_share,
	       s.cycles_per_packet, s.spoiled);
}

int main(int argc, char **argv)
{
	static const struct scenario list[] = {
		{ "from-idle", from_idle },
		{ "follow", follow },
		{ "far-apart", far_apart },
		{ "mostly-asleep", mostly_asleep },
		{ "learning-cost", learning_cost },
		{ "span-time", span_time },
		{ "other-core", other_core },
		{ "estimated-count", estimated_count },
		{ "open-on-the-ramp", open_on_the_ramp },
		{ "bench", bench },
		{ "poll", poll_loop },
		{ NULL, NULL },
	};

	(void)argc;
	pin(0);
	keep_the_cpu();
	return run_scenario(list, argv);
}
