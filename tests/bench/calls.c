// SPDX-License-Identifier: MIT
/*
 * What one call costs in cycles, ours and the peers'. Prints a line for each. A span's line also
 * has its cost as a multiple of two calls of clock_gettime(), and the limit for that multiple.
 */
#include <cpucycles.h>
#include <linux/perf_event.h>
#include <papi.h>
#include <pmcyc/poll.h>
#include <time.h>
#include <rte_cycles.h>

#include "../vm/programs/support.h"

/* Enough calls that a round includes the clock's periodic checks of the rate. */
#define CALLS 1000
#define ROUNDS 15

#define SPAN_LIMIT 1.15
#define CYCLES_ONLY_LIMIT 0.7

/* Results stay in registers, and nothing in memory carries over between calls. */
#define USE(value) __asm__ volatile("" : : "r"(value) : "memory")

/* The loop is timed with the generic timer, so that it needs no module. */
#define TIMED(name, code)                                           \
	__attribute__((noinline)) static uint64_t name(void *state) \
	{                                                           \
		const uint64_t start = pmcyc_ticks_ordered();       \
		for (uint64_t i = CALLS; i; i--) {                  \
			USE(state);                                 \
			code;                                       \
		}                                                   \
		return pmcyc_ticks_ordered() - start;               \
	}

PMCYC_INLINE_ void checked_span(struct pmcyc_clock *c)
{
	const struct pmcyc_span span = pmcyc_end(c, pmcyc_begin(c));

	__asm__ volatile("" : : "r"(span.cycles), "w"(span.ns), "r"(span.flags));
}

PMCYC_INLINE_ void use_count(struct pmcyc_count count)
{
	__asm__ volatile("" : : "r"(count.cycles), "r"(count.flags));
}

static struct timespec now;
static long long count;
static double cycles_per_tick;
static bool missed;

TIMED(nothing, )
TIMED(bare, USE(pmcyc_read()))
TIMED(ordered, USE(pmcyc_read_ordered()))
TIMED(now_ns, USE(pmcyc_now_ns(state)))
TIMED(span, checked_span(state))
TIMED(cycles_span, use_count(pmcyc_end_cycles(state, pmcyc_begin_cycles(state))))
TIMED(one_read, use_count(pmcyc_cycles(state)))
TIMED(record, pmcyc_hist_record(state, i))
TIMED(empty_poll, pmcyc_poll_record(state, 0))
TIMED(empty_receive, pmcyc_poll_received(state, 0))
TIMED(full_receive, pmcyc_poll_received(state, i))
TIMED(gettime, clock_gettime(CLOCK_MONOTONIC, &now))
TIMED(perf_read, USE(read(*(int *)state, &count, sizeof(count))))
TIMED(papi_read, PAPI_read(*(int *)state, &count))
TIMED(cpucycles_read, USE(cpucycles()))
TIMED(dpdk_read, USE(rte_rdtsc()))

/* The least of several rounds leaves interrupts out. */
static double least_cycles(uint64_t (*timed)(void *), void *state)
{
	uint64_t best = UINT64_MAX;

	for (int i = 0; i < ROUNDS; i++) {
		const uint64_t ticks = timed(state);

		best = ticks < best ? ticks : best;
	}
	return (double)best * cycles_per_tick / CALLS;
}

static double cost(uint64_t (*timed)(void *), void *state)
{
	return least_cycles(timed, state) - least_cycles(nothing, NULL);
}

static void row(const char *name, uint64_t (*timed)(void *), void *state)
{
	printf("%-36s|%7.0f|\n", name, cost(timed, state));
}

static void missing(const char *name, const char *why)
{
	printf("%-36s|%7s| skipped: %s\n", name, "-", why);
}

/* A limit of 0 is none. */
static void span_row(const char *kind, uint64_t (*timed)(void *), struct pmcyc_clock *c,
		     double limit)
{
	const double cycles = cost(timed, c), times = cycles / 2 / cost(gettime, NULL);

	printf("%-22s%-14s|%7.0f| %.2f times two clock_gettime", kind, pmcyc_source_name(c), cycles,
	       times);
	if (limit > 0)
		printf(", limit %.2f%s", limit, times > limit ? " MISSED" : "");
	putchar('\n');
	missed |= limit > 0 && times > limit;
}

static void spans_with(enum pmcyc_source source)
{
	const bool direct = source == PMCYC_SOURCE_MODULE || source == PMCYC_SOURCE_PERF;
	struct pmcyc_clock c;
	const int err = pmcyc_open_source(&c, source);

	if (err) {
		missing(pmcyc_name_of(source), strerror(-err));
		return;
	}
	/* Opening the machine's first perf event sleeps, and the governor then slows the core. */
	let_the_core_speed_up();
	span_row("span", span, &c, direct || source == PMCYC_SOURCE_TIMER ? SPAN_LIMIT : 0);
	span_row("cycles-only span", cycles_span, &c, direct ? CYCLES_ONLY_LIMIT : 0);
	span_row("pmcyc_cycles", one_read, &c, 0);
	pmcyc_close(&c);
}

static void calls_with_the_module(struct pmcyc_clock *c)
{
	static struct pmcyc_hist histogram;
	static struct pmcyc_poll meter;
	static struct pmcyc_poll_loop loop;
	static struct pmcyc_poll_queue queue;

	row("pmcyc_read", bare, NULL);
	row("pmcyc_read_ordered", ordered, NULL);
	row("pmcyc_now_ns", now_ns, c);
	row("pmcyc_hist_record", record, &histogram);
	pmcyc_poll_init(&meter, c);
	row("pmcyc_poll_record, empty", empty_poll, &meter);
	pmcyc_poll_loop_init(&loop, c);
	pmcyc_poll_queue_init(&queue, &loop, 0);
	row("pmcyc_poll_received, empty", empty_receive, &queue);
	row("pmcyc_poll_received, packets", full_receive, &queue);
}

static void peers(void)
{
	struct perf_event_attr attr = { .size = sizeof(attr), .exclude_kernel = 1 };
	int fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0), set = PAPI_NULL;
	char name[64];

	let_the_core_speed_up();
	row("clock_gettime", gettime, NULL);
	row("DPDK rte_rdtsc, which is the timer", dpdk_read, NULL);
	cpucycles();
	snprintf(name, sizeof(name), "libcpucycles, %s", cpucycles_implementation());
	row(name, cpucycles_read, NULL);
	if (fd >= 0)
		row("read() of a perf event", perf_read, &fd);
	else
		missing("read() of a perf event", strerror(errno));
	if (PAPI_library_init(PAPI_VER_CURRENT) == PAPI_VER_CURRENT &&
	    !PAPI_create_eventset(&set) && !PAPI_add_named_event(set, "perf::CYCLES") &&
	    !PAPI_start(set))
		row("PAPI_read", papi_read, &set);
	else
		missing("PAPI_read",
			"PAPI needs kernel.perf_event_paranoid=2, and a core that libpfm knows");
}

/* Without the module, only the spans of the other sources are measured. */
int main(void)
{
	struct pmcyc_clock c;
	bool has_module;

	pin(sched_getcpu());
	require(pmcyc_open(&c, 0) == 0);
	let_the_core_speed_up();
	require(pmcyc_recalibrate(&c) == 0);
	cycles_per_tick = (double)pmcyc_hz(&c) / (double)pmcyc_timer_hz(&c);
	has_module = pmcyc_source_of(&c) == PMCYC_SOURCE_MODULE;
	if (has_module)
		calls_with_the_module(&c);
	pmcyc_close(&c);
	for (int source = !has_module; source < PMCYC_SOURCES; source++)
		spans_with((enum pmcyc_source)source);
	if (has_module)
		peers();
	return missed;
}
