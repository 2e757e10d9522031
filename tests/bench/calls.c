// SPDX-License-Identifier: MIT
/*
 * What one call costs, ours and the peers', by the module's counter: cycles on
 * hardware, and instructions under -icount. Prints a line for each, with the
 * target that it has to meet in instructions.
 */
#include <cpucycles.h>
#include <linux/perf_event.h>
#include <papi.h>
#include <pmcyc/poll.h>
#include <time.h>
#include <rte_cycles.h>

#include "../vm/programs/support.h"

#define CALLS 200
#define ROUNDS 15

/* Results stay in registers, and nothing in memory carries over between calls. */
#define USE(value) __asm__ volatile("" : : "r"(value) : "memory")

#define TIMED(name, code)                                           \
	__attribute__((noinline)) static uint64_t name(void *state) \
	{                                                           \
		const uint64_t start = pmcyc_read_ordered();        \
		for (uint64_t i = CALLS; i; i--) {                  \
			USE(state);                                 \
			code;                                       \
		}                                                   \
		return pmcyc_read_ordered() - start;                \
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
static double least(uint64_t (*timed)(void *), void *state)
{
	uint64_t best = UINT64_MAX;

	for (int i = 0; i < ROUNDS; i++) {
		const uint64_t cycles = timed(state);

		best = cycles < best ? cycles : best;
	}
	return (double)best / CALLS;
}

static void row(const char *name, uint64_t (*timed)(void *), void *state, const char *target,
		const char *remark)
{
	printf("%-34s|%7.0f|%7s| %s\n", name, least(timed, state) - least(nothing, NULL), target,
	       remark);
}

static void missing(const char *name, const char *why)
{
	printf("%-34s|%7s|%7s| skipped: %s\n", name, "-", "", why);
}

static void ours(void)
{
	static struct pmcyc_hist histogram;
	static struct pmcyc_poll meter;
	static struct pmcyc_poll_loop loop;
	static struct pmcyc_poll_queue queue;
	struct pmcyc_clock c;

	require(pmcyc_open(&c, PMCYC_NEED_MODULE) == 0);
	pmcyc_poll_init(&meter, &c);
	row("pmcyc_read", bare, NULL, "1", "no barrier, no timer read");
	row("pmcyc_read_ordered", ordered, NULL, "2", "1 barrier, no timer read");
	row("pmcyc_now_ns", now_ns, &c, "10", "1 barrier, 1 timer read");
	row("span, module", span, &c, "48", "3 barriers, 2 timer reads");
	row("cycles-only span, module", cycles_span, &c, "", "3 barriers, no timer read");
	row("pmcyc_cycles, module", one_read, &c, "", "no barrier, no timer read");
	row("pmcyc_poll_record, empty, module", empty_poll, &meter, "",
	    "no barrier, no timer read");
	pmcyc_poll_loop_init(&loop, &c);
	pmcyc_poll_queue_init(&queue, &loop, 0);
	row("pmcyc_poll_received, empty", empty_receive, &queue, "40", "no barrier, no timer read");
	row("pmcyc_poll_received, packets", full_receive, &queue, "40",
	    "no barrier, no timer read");
	row("pmcyc_hist_record", record, &histogram, "20", "no barrier, no timer read");
	pmcyc_close(&c);

	if (pmcyc_open_source(&c, PMCYC_SOURCE_PERF) == 0) {
		row("pmcyc_cycles, perf", one_read, &c, "25", "no barrier, no timer read");
		row("span, perf", span, &c, "100", "3 barriers, 2 timer reads");
	} else {
		missing("pmcyc_cycles, perf", "it needs kernel.perf_user_access=1");
	}
	pmcyc_close(&c);
	require(pmcyc_open_source(&c, PMCYC_SOURCE_TIMER) == 0);
	row("span, timer", span, &c, "60", "3 barriers, 2 timer reads");
	pmcyc_close(&c);
}

static void peers(void)
{
	struct perf_event_attr attr = { .size = sizeof(attr), .exclude_kernel = 1 };
	int fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0), set = PAPI_NULL;

	row("clock_gettime", gettime, NULL, "", "time, not cycles");
	row("DPDK rte_rdtsc", dpdk_read, NULL, "", "as Debian builds it: the timer, not cycles");
	cpucycles();
	row("libcpucycles", cpucycles_read, NULL, "", cpucycles_implementation());
	if (fd >= 0)
		row("read() of a perf event", perf_read, &fd, "", "");
	else
		missing("read() of a perf event", strerror(errno));
	if (PAPI_library_init(PAPI_VER_CURRENT) == PAPI_VER_CURRENT &&
	    !PAPI_create_eventset(&set) && !PAPI_add_named_event(set, "perf::CYCLES") &&
	    !PAPI_start(set))
		row("PAPI_read", papi_read, &set, "", "");
	else
		missing("PAPI_read",
			"PAPI needs kernel.perf_event_paranoid=2, and a core that libpfm knows");
}

int main(void)
{
	pin(sched_getcpu());
	ours();
	peers();
	return 0;
}
