// SPDX-License-Identifier: MIT
#include "probe.h"

#include <linux/perf_event.h>
#include <math.h>
#include <pmcyc/bench.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "lib/base/units.h"
#include "timing.h"

#define CALLS 100
#define TIME_LIMIT_SECONDS 30

/* Whether the counter has advanced beyond "last". The new reading is stored in "last". */
static bool has_advanced(uint64_t *last)
{
	const uint64_t before = *last, ticks = pmcyc_ticks_ordered();

	for (int reads = 0; reads < 1 << 20 && pmcyc_ticks_ordered() - ticks < 2; reads++)
		;
	*last = pmcyc_read_ordered();
	return *last > before;
}

/*
 * Whether the counter still runs after a disturbance, such as a sleep. The first check spans the
 * disturbance. The second lies wholly after it, and so detects a counter that has frozen.
 */
static bool still_runs(uint64_t *last)
{
	const bool kept = has_advanced(last);

	return has_advanced(last) && kept;
}

/*
 * Each sleep is long enough for the CPU to reach a deep idle state. Other tasks may run during a
 * sleep, so the lowest share from several sleeps is taken as that of an idle CPU.
 */
static bool survives_sleep(const struct pmcyc_clock *c, uint64_t *last, double *idle_share)
{
	*idle_share = INFINITY;
	for (int i = 0; i < 3; i++) {
		const uint64_t before = *last, ticks = pmcyc_ticks_ordered();

		nanosleep(&(struct timespec){ 0, 20 * NS_PER_MS }, NULL);
		if (!still_runs(last))
			return false;
		*idle_share = fmin(*idle_share, (double)(*last - before) /
							(double)pmcyc_ticks_to_cycles(
								c, pmcyc_ticks_ordered() - ticks));
	}
	return true;
}

static bool survives_perf(uint64_t *last, bool *refused)
{
	struct perf_event_attr attr = { .size = sizeof(attr),
					.config = PERF_COUNT_HW_CPU_CYCLES,
					.exclude_kernel = 1 };
	const int fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
	uint64_t count = 0;
	bool good;

	*refused = fd < 0;
	if (fd < 0)
		return true;
	good = still_runs(last) && read(fd, &count, sizeof(count)) > 0 && count > 0;
	close(fd);
	return good && still_runs(last);
}

/* Sets "cycles" to the cost of one call and its share of the loop, in the fastest round. */
#define TIME(cycles, call)                                                     \
	for (int round = 0; round < 20; round++) {                             \
		const uint64_t start = pmcyc_read_ordered();                   \
		for (int i = CALLS; i; i--)                                    \
			PMCYC_KEEP(call);                                      \
		cycles = fmin(round ? cycles : INFINITY,                       \
			      (double)(pmcyc_read_ordered() - start) / CALLS); \
	}

static void measure_costs(struct pmcyc_clock *c, double *costs)
{
	struct timespec now;

	TIME(costs[COST_OF_READ], pmcyc_read());
	TIME(costs[COST_OF_ORDERED_READ], pmcyc_read_ordered());
	TIME(costs[COST_OF_TICKS], pmcyc_ticks());
	TIME(costs[COST_OF_NOW], pmcyc_now_ns(c));
	TIME(costs[COST_OF_SPAN], pmcyc_end(c, pmcyc_begin(c)).ns);
	TIME(costs[COST_OF_CYCLES_SPAN], pmcyc_end_cycles(c, pmcyc_begin_cycles(c)).cycles);
	TIME(costs[COST_OF_GETTIME], clock_gettime(CLOCK_MONOTONIC, &now));
}

static void examine(int cpu, volatile struct probe *shared)
{
	struct probe *probe = (struct probe *)shared;
	struct cpuset only = { 0 };
	struct pmcyc_clock c;
	uint64_t last;

	cpuset_add(&only, cpu);
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
	alarm(TIME_LIMIT_SECONDS);
	shared->err = sched_setaffinity(0, sizeof(only), (const cpu_set_t *)&only) ?
			      -EINVAL :
			      pmcyc_open_source(&c, PMCYC_SOURCE_MODULE);
	if (shared->err)
		return;
	last = pmcyc_read_ordered();
	shared->reached = STAGE_ADVANCES;
	if (!still_runs(&last))
		return;
	/*
	 * A read of the timer takes the same time at any core speed, so it costs more cycles once
	 * the governor has sped up a busy core. Measure the costs at that speed.
	 */
	wait_for_a_steady_speed(&c);
	measure_costs(&c, probe->costs);
	shared->reached = STAGE_SLEEP;
	if (!has_advanced(&last) || !survives_sleep(&c, &last, &probe->idle_share))
		return;
	shared->reached = STAGE_PERF;
	if (survives_perf(&last, &probe->perf_refused))
		shared->reached = STAGES;
}

void probe_cpus(const struct cpuset *cpus, struct probe *probes)
{
	const size_t count = cpuset_count(cpus), size = count * sizeof(*probes);
	struct probe *shared =
		mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	size_t i = 0;

	signal(SIGCHLD, SIG_DFL);
	cpuset_for_each(cpu, cpus) {
		probes[i] = (struct probe){ .child = shared == MAP_FAILED ? -1 : fork(),
					    .err = -ENOMEM };
		if (!probes[i].child) {
			examine(cpu, &shared[i]);
			_exit(0);
		}
		i++;
	}
	for (i = 0; i < count; i++) {
		int status = 0;

		if (probes[i].child > 0 && waitpid(probes[i].child, &status, 0) > 0) {
			probes[i] = shared[i];
			probes[i].signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
		}
	}
	if (shared != MAP_FAILED)
		munmap(shared, size);
}
