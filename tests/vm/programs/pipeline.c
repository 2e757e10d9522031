// SPDX-License-Identifier: MIT
/*
 * Work of a known length on the model of a pipeline, where a division takes 20 cycles and later
 * instructions run beside it. PMCYC_SOURCE chooses the source. Each scenario prints JSON.
 */
#include <math.h>
#include <pmcyc/bench.h>
#include <pmcyc/poll.h>

#include "support.h"

#define SPANS 2001

static struct pmcyc_clock c;

/* Each division waits for the result of the one before it. */
#define DIVIDE(count) __asm__ volatile(".rept " #count "\nudiv x9, x9, x9\n.endr" : : : "x9")

static void run_spans_for(uint64_t ns)
{
	for (const uint64_t start = pmcyc_now_ns(&c); pmcyc_now_ns(&c) - start < ns;)
		pmcyc_end(&c, pmcyc_begin(&c));
}

static void open_and_reach_top_speed(void)
{
	let_the_core_slow_down();
	require(pmcyc_open(&c, 0) == 0);
	let_the_core_speed_up();
	run_spans_for(1000000);
}

static struct pmcyc_span timed[SPANS];
static struct pmcyc_count untimed[SPANS];

static double median(double *values)
{
	return pmcyc_stats_of_(values, SPANS).median;
}

/* "unresolved" is the share of spans that are over 25% off, and have no flag that says so. */
static void print_spans(int length)
{
	static double cycles[SPANS], ns[SPANS], untimed_cycles[SPANS];
	const unsigned int doubts = PMCYC_SPOILED | PMCYC_RATE_CHANGED;
	const unsigned int excuses =
		doubts | PMCYC_BELOW_NOISE | (pmcyc_counts(&c) ? PMCYC_ESTIMATED : 0);
	double flagged = 0, below_noise = 0, unresolved = 0;

	for (int i = 0; i < SPANS; i++) {
		cycles[i] = (double)timed[i].cycles;
		ns[i] = timed[i].ns;
		untimed_cycles[i] = (double)untimed[i].cycles;
		flagged += (timed[i].flags & doubts) != 0;
		below_noise += (timed[i].flags & PMCYC_BELOW_NOISE) != 0;
		unresolved += !(timed[i].flags & excuses) && fabs(cycles[i] / length - 1) > 0.25;
		unresolved += !(untimed[i].flags & excuses) &&
			      fabs(untimed_cycles[i] / length - 1) > 0.25;
	}
	printf("{\"length\": %d, \"cycles\": %.0f, \"untimed\": %.0f, \"ns\": %.2f, ", length,
	       median(cycles), median(untimed_cycles), median(ns));
	printf("\"flagged\": %.4f, \"below_noise\": %.4f, \"unresolved\": %.4f}\n", flagged / SPANS,
	       below_noise / SPANS, unresolved / SPANS / 2);
}

#define TIME_DIVISIONS(count)                                     \
	static __attribute__((noinline)) void time_##count(void)  \
	{                                                         \
		for (int i = 0; i < SPANS; i++) {                 \
			struct pmcyc_mark mark = pmcyc_begin(&c); \
			DIVIDE(count);                            \
			timed[i] = pmcyc_end(&c, mark);           \
			mark = pmcyc_begin_cycles(&c);            \
			DIVIDE(count);                            \
			untimed[i] = pmcyc_end_cycles(&c, mark);  \
		}                                                 \
		print_spans(20 * (count));                        \
	}

TIME_DIVISIONS(1)
TIME_DIVISIONS(2)
TIME_DIVISIONS(5)
TIME_DIVISIONS(10)
TIME_DIVISIONS(50)
TIME_DIVISIONS(500)

static void spans(char **args)
{
	(void)args;
	open_and_reach_top_speed();
	time_1();
	time_2();
	time_5();
	time_10();
	time_50();
	time_500();
}

/*
 * The median count of regions of 100 cycles, with a set of events that is opened afresh. With
 * "from_idle", the set is opened while the core is slow, and counts once the core is fast.
 */
static double count_with_new_events(const char *events, int from_idle)
{
	static struct pmcyc_events e;
	static double counts[SPANS];

	if (from_idle)
		let_the_core_slow_down();
	require(pmcyc_events_open(&e, events) == 0);
	if (from_idle)
		let_the_core_speed_up();
	for (int i = 0; i < SPANS; i++) {
		pmcyc_events_begin(&e);
		DIVIDE(5);
		pmcyc_events_end(&e);
		counts[i] = e.event[0].count;
	}
	pmcyc_events_close(&e);
	return median(counts);
}

/* The event "cycles" of a benchmark of 100 cycles. The core speeds up during its warm-up. */
static double count_in_a_benchmark_from_idle(void)
{
	const char *ramp_ms = getenv("RAMP_MS");
	struct pmcyc_bench b;
	double count;

	require(ramp_ms);
	let_the_core_slow_down();
	pmcyc_bench_init(&b, &c, "");
	b.repetitions = 1;
	b.events = "cycles";
	b.warm_up_seconds = (double)number(ramp_ms) / 1e3;
	PMCYC_BENCH_LOOP(&b)
		DIVIDE(5);
	count = b.result.events[0].count.median;
	pmcyc_bench_free(&b);
	return count;
}

/* Each clock measures its own overhead, so this is the median of benchmarks on several clocks. */
static double time_in_benchmarks(void)
{
	double medians[7];
	const size_t count = sizeof(medians) / sizeof(*medians);

	for (size_t i = 0; i < count; i++) {
		struct pmcyc_bench b;

		pmcyc_close(&c);
		require(pmcyc_open(&c, 0) == 0);
		pmcyc_bench_init(&b, &c, "");
		b.repetitions = 1;
		b.warm_up_seconds = 1e-3;
		PMCYC_BENCH_LOOP(&b)
			DIVIDE(5);
		medians[i] = b.result.cycles.median;
		pmcyc_bench_free(&b);
	}
	return pmcyc_stats_of_(medians, count).median;
}

/*
 * 100 cycles, in single samples of bench.h and in regions of events.h. Each set of events measures
 * its own overhead, so the events' error is a root mean square over many sets.
 */
static void meters(char **args)
{
	const int sets = 30;
	double squares = 0;

	(void)args;
	open_and_reach_top_speed();
	printf("{\"bench\": %.0f, ", time_in_benchmarks());
	for (int i = 0; i < sets; i++)
		squares += pow(count_with_new_events("cycles", 0) - 100, 2);
	printf("\"events_error\": %.2f, \"events_from_idle\": %.0f, ", sqrt(squares / sets),
	       count_with_new_events("cycles,instructions", 1));
	printf("\"bench_events_from_idle\": %.0f}\n", count_in_a_benchmark_from_idle());
}

/* Counts regions of 100 cycles, and prints the median of the first counts that have no flag. */
static void print_unflagged_count(struct pmcyc_events *e)
{
	double counts[101];
	const size_t wanted = sizeof(counts) / sizeof(*counts);
	size_t kept = 0, regions = 0;

	for (; kept < wanted; regions++) {
		pmcyc_events_begin(e);
		DIVIDE(5);
		pmcyc_events_end(e);
		if (!(e->event[0].flags & PMCYC_EVENT_SLOW_READ))
			counts[kept++] = e->event[0].count;
		require(regions < 100000);
	}
	printf("{\"count\": %.0f, \"flagged\": %zu}\n", pmcyc_stats_of_(counts, kept).median,
	       regions - kept);
}

/* One set of events, which is opened on a slow core, and counts on a fast core and a slow one. */
static void events_at_two_speeds(char **args)
{
	static struct pmcyc_events e;

	(void)args;
	let_the_core_slow_down();
	require(pmcyc_events_open(&e, "cycles") == 0);
	let_the_core_speed_up();
	print_unflagged_count(&e);
	let_the_core_slow_down();
	print_unflagged_count(&e);
	pmcyc_events_close(&e);
}

static double lowest_hz = INFINITY, highest_hz;

static void note_rate(void)
{
	lowest_hz = fmin(lowest_hz, (double)pmcyc_hz(&c));
	highest_hz = fmax(highest_hz, (double)pmcyc_hz(&c));
}

static void work_and_wait(void)
{
	spin(3000);
	__asm__ volatile("wfe");
}

/* Waits with WFE: within spans, between spans, and in a poll loop. Prints the range of pmcyc_hz(). */
static void waits(char **args)
{
	static struct pmcyc_poll meter;
	unsigned int flags = ~0U;

	(void)args;
	open_and_reach_top_speed();
	for (int i = 0; i < 20; i++) {
		const struct pmcyc_mark mark = pmcyc_begin(&c);

		for (int wait = 0; wait < 5; wait++)
			work_and_wait();
		flags &= pmcyc_end(&c, mark).flags;
		note_rate();
	}
	for (int i = 0; i < 200; i++) {
		work_and_wait();
		pmcyc_end(&c, pmcyc_begin(&c));
		note_rate();
	}
	pmcyc_poll_init(&meter, &c);
	for (int i = 0; i < 200; i++) {
		work_and_wait();
		pmcyc_poll_record(&meter, 0);
		note_rate();
	}
	printf("{\"lowest\": %.1f, \"highest\": %.1f, \"rate_changed\": %d}\n", lowest_hz / 1e6,
	       highest_hz / 1e6, !!(flags & PMCYC_RATE_CHANGED));
}

/* How many of 5,000 waits with WFE, which last half a second, are followed by a probe of the rate. */
static void left_in_peace(char **args)
{
	int held_up = 0;

	(void)args;
	open_and_reach_top_speed();
	for (int i = 0; i < 5000; i++) {
		uint64_t start;

		work_and_wait();
		start = pmcyc_read_ordered();
		pmcyc_end(&c, pmcyc_begin(&c));
		held_up += pmcyc_read_ordered() - start > 8000;
	}
	printf("%d\n", held_up);
}

/* The range of pmcyc_hz() over 100 ms of spans, short and long, beside whatever pauses the core. */
static void steady(char **args)
{
	(void)args;
	open_and_reach_top_speed();
	for (int i = 0; i < 100; i++) {
		const struct pmcyc_mark mark = pmcyc_begin(&c);
		const uint64_t start = pmcyc_now_ns(&c);

		while (pmcyc_now_ns(&c) - start < 1000000) {
			if (i % 2)
				pmcyc_end(&c, pmcyc_begin(&c));
			note_rate();
		}
		pmcyc_end(&c, mark);
	}
	printf("{\"lowest\": %.1f, \"highest\": %.1f}\n", lowest_hz / 1e6, highest_hz / 1e6);
}

int main(int argc, char **argv)
{
	static const struct scenario list[] = {
		{ "spans", spans },   { "meters", meters },
		{ "waits", waits },   { "left-in-peace", left_in_peace },
		{ "steady", steady }, { "events-at-two-speeds", events_at_two_speeds },
		{ NULL, NULL },
	};

	(void)argc;
	pin(0);
	keep_the_cpu();
	return run_scenario(list, argv);
}
