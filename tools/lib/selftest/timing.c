// SPDX-License-Identifier: MIT
#include "timing.h"

#include <math.h>
#include <pmcyc/bench.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "lib/base/array.h"
#include "lib/base/units.h"
#include "lib/machine/cpuset.h"

#define SPANS 501
#define TIME_LIMIT_SECONDS 60

/* The WFE test watches the rate for this long, which gives the clock time for several probes. */
#define WFE_NS (10 * NS_PER_MS)

/* A call's cost comes from the fastest of COST_ROUNDS rounds, each of COST_CALLS calls. */
#define COST_ROUNDS 10
#define COST_CALLS 100

const uint32_t chain_lengths[CHAINS] = { 8, 32, 128, 10000 };

/* The addend is in a register, because some cores merge a chain of additions of constants. */
#if PMCYC_HAVE_COUNTER
#define ADD "add %0, %0, %1"
#define DIVIDE "udiv %0, %0, %0"
#define LOOP_UNLESS_ZERO "cbnz %0, 1b"
#elif defined(__x86_64__)
#define ADD "add %1, %0"
#define LOOP_UNLESS_ZERO "jnz 1b"
#endif

#define REPEAT(count, instruction) ".rept " #count "\n" instruction "\n.endr\n"

/* Defines a function that times this code, whose two operands start as "first" and -1. */
#define DEFINE_TIMED(name, first, code)                                                \
	static __attribute__((noinline)) struct pmcyc_span name(struct pmcyc_clock *c) \
	{                                                                              \
		uint64_t value = (first), minus_one = UINT64_MAX;                      \
		struct pmcyc_mark mark;                                                \
                                                                                       \
		PMCYC_HIDE(value);                                                     \
		PMCYC_HIDE(minus_one);                                                 \
		mark = pmcyc_begin(c);                                                 \
		__asm__ __volatile__(code : "+r"(value) : "r"(minus_one) : "cc");      \
		return pmcyc_end(c, mark);                                             \
	}

void wait_for_a_steady_speed(struct pmcyc_clock *c)
{
	struct pmcyc_bench b;

	pmcyc_bench_init(&b, c, NULL);
	b.samples = 10;
	b.repetitions = 100000;
	PMCYC_BENCH_LOOP(&b)
		PMCYC_KEEP(c);
	pmcyc_bench_free(&b);
}

#ifdef ADD
DEFINE_TIMED(add_8, 0, REPEAT(8, ADD))
DEFINE_TIMED(add_32, 0, REPEAT(32, ADD))
DEFINE_TIMED(add_128, 0, REPEAT(128, ADD))
/*
 * The longest chain is a loop, so that it fits into any instruction cache. Each addition adds -1,
 * so the sum also serves as the loop's counter.
 */
DEFINE_TIMED(add_10000, 10000, "1:\n" REPEAT(500, ADD) LOOP_UNLESS_ZERO)

static long count_switches(void)
{
	struct rusage usage = { 0 };

	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_nvcsw + usage.ru_nivcsw;
}

/*
 * Times the work SPANS times. It also counts the spans that have PMCYC_SPOILED or
 * PMCYC_RATE_CHANGED, subtracts the number of context switches, and adds any excess to
 * "false_flags".
 */
static struct span_summary summarise_spans(struct pmcyc_clock *c,
					   struct pmcyc_span (*timed)(struct pmcyc_clock *c),
					   long *false_flags)
{
	const long switches = count_switches();
	double cycles[SPANS];
	long flagged = 0, below_noise = 0;

	for (int i = 0; i < SPANS; i++) {
		const struct pmcyc_span span = timed(c);

		cycles[i] = (double)span.cycles;
		flagged += (span.flags & (PMCYC_SPOILED | PMCYC_RATE_CHANGED)) != 0;
		below_noise += (span.flags & PMCYC_BELOW_NOISE) != 0;
	}
	flagged -= count_switches() - switches;
	*false_flags += flagged > 0 ? flagged : 0;
	qsort(cycles, SPANS, sizeof(*cycles), ascending);
	return (struct span_summary){ cycles[SPANS / 2], below_noise > SPANS / 2 };
}

static void time_additions(struct pmcyc_clock *c, struct source_timing *timing)
{
	static struct pmcyc_span (*const chains[CHAINS])(struct pmcyc_clock *
							 c) = { add_8, add_32, add_128, add_10000 };
	long false_flags = 0;

	for (int i = 0; i < CHAINS; i++)
		timing->chains[i] = summarise_spans(c, chains[i], &false_flags);
	timing->false_flags = (double)false_flags / (CHAINS * SPANS);
}

#if PMCYC_HAVE_COUNTER
DEFINE_TIMED(divide_4, 1, REPEAT(4, DIVIDE))
DEFINE_TIMED(divide_36, 1, REPEAT(36, DIVIDE))
DEFINE_TIMED(divide_100, 1, REPEAT(100, DIVIDE))

/*
 * A division is still running when later instructions start, so a span that does not wait for it
 * is too short by a fixed amount. The difference between two long chains is free of that error.
 */
static void time_divisions(struct pmcyc_clock *c, struct source_timing *timing)
{
	long unused = 0;
	const double of_64 = summarise_spans(c, divide_100, &unused).cycles -
			     summarise_spans(c, divide_36, &unused).cycles;

	timing->divisions = summarise_spans(c, divide_4, &unused);
	timing->divisions_expected = fmax(of_64 * 4 / 64, 1);
}

static void wait_with_wfe(struct pmcyc_clock *c, struct source_timing *timing)
{
	const uint64_t start = pmcyc_now_ns(c);

	timing->lowest_hz_after_wfe = timing->hz;
	while (pmcyc_now_ns(c) - start < WFE_NS) {
		const struct pmcyc_mark mark = pmcyc_begin(c);

		add_10000(c);
		__asm__ __volatile__("wfe");
		pmcyc_end(c, mark);
		timing->lowest_hz_after_wfe =
			fmin(timing->lowest_hz_after_wfe, (double)pmcyc_hz(c));
	}
}
#endif

/* Sets "ns" to the time of one call and its share of the loop. */
#define TIME_CALL(ns, call)                                                                       \
	for (int round = 0; round < COST_ROUNDS; round++) {                                       \
		const uint64_t start = pmcyc_now_ns(c);                                           \
		for (int i = COST_CALLS; i; i--)                                                  \
			PMCYC_KEEP(call);                                                         \
		ns = fmin(round ? ns : INFINITY, (double)(pmcyc_now_ns(c) - start) / COST_CALLS); \
	}

static void time_calls(struct pmcyc_clock *c, double *cost_ns)
{
	struct timespec now;

	TIME_CALL(cost_ns[CALL_SPAN], pmcyc_end(c, pmcyc_begin(c)).ns);
	TIME_CALL(cost_ns[CALL_CYCLES_SPAN], pmcyc_end_cycles(c, pmcyc_begin_cycles(c)).cycles);
	TIME_CALL(cost_ns[CALL_CYCLES], pmcyc_cycles(c).cycles);
	TIME_CALL(cost_ns[CALL_NOW], pmcyc_now_ns(c));
	TIME_CALL(cost_ns[CALL_GETTIME], clock_gettime(CLOCK_MONOTONIC, &now));
}

static void time_with(struct pmcyc_clock *c, struct source_timing *timing)
{
	const enum pmcyc_source source = pmcyc_source_of(c);

	pmcyc_recalibrate(c);
	timing->reads_counter = source == PMCYC_SOURCE_MODULE || source == PMCYC_SOURCE_PERF;
	timing->hz = (double)pmcyc_hz(c);
	time_calls(c, timing->cost_ns);
	time_additions(c, timing);
#if PMCYC_HAVE_COUNTER
	time_divisions(c, timing);
	wait_with_wfe(c, timing);
#endif
	timing->finished = true;
}

/* All clocks are opened first, since opening one may sleep and so let the core slow down. */
static int time_with_each_source(struct source_timing *timings)
{
	static struct pmcyc_clock clocks[PMCYC_SOURCES];
	bool warm = false;

	for (int source = 0; source < PMCYC_SOURCES; source++)
		timings[source].err = pmcyc_open_source(&clocks[source], (enum pmcyc_source)source);
	for (int source = 0; source < PMCYC_SOURCES; source++) {
		if (timings[source].err)
			continue;
		if (!warm)
			wait_for_a_steady_speed(&clocks[source]);
		warm = true;
		time_with(&clocks[source], &timings[source]);
	}
	return 0;
}
#else
static int time_with_each_source(struct source_timing *timings)
{
	(void)timings;
	return -ENOTSUP;
}
#endif

struct cpu_timing time_known_work(int cpu)
{
	struct cpu_timing *shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE,
					 MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	struct cpu_timing timing = { .err = -ENOMEM };
	struct cpuset only = { 0 };
	int status = 0;
	pid_t child;

	if (shared == MAP_FAILED)
		return timing;
	cpuset_add(&only, cpu);
	signal(SIGCHLD, SIG_DFL);
	child = fork();
	if (!child) {
		setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
		alarm(TIME_LIMIT_SECONDS);
		shared->err = sched_setaffinity(0, sizeof(only), (const cpu_set_t *)&only) ?
				      -EINVAL :
				      time_with_each_source(shared->sources);
		_exit(0);
	}
	if (child > 0 && waitpid(child, &status, 0) > 0) {
		timing = *shared;
		timing.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
	}
	munmap(shared, sizeof(*shared));
	return timing;
}
