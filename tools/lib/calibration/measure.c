// SPDX-License-Identifier: MIT
#include "measure.h"

#include <math.h>
#include <pthread.h>
#include <semaphore.h>
#include <time.h>

#include "lib/machine/cost.h"
#include "lib/machine/pinned.h"
#include "lib/base/now.h"
#include "lib/calibration/sampler/rate.h"

#define PROGRESS_EVERY_NS (100 * NS_PER_MS)

/*
 * CPUs may share a governor, so warming up one can speed up the others. The threads therefore wait
 * until all of them have opened their clocks, which measures the initial speed.
 */
struct start {
	sem_t opened, go;
};

struct job {
	struct start *start;
	const struct calibration *run;
	struct measurement *result;
	const struct measurement *earlier; /* or null */
	struct rate_meter meter;
	pthread_t thread;
	bool warming; /* atomic */
};

static void warm_up(struct job *job)
{
	const uint64_t start = raw_ns();
	const struct pmcyc_clock *clock = &job->meter.clock;
	struct warm_up *w = &job->result->warm_up;
	struct warm_up_plan plan = { .ns = job->run->warm_up_ns };

	plan.governor_period_ns = machine_governor_period_ns(job->result->cpu);
	job->result->top_hz = machine_top_hz(job->result->cpu);
	plan.top_ratio = job->result->top_hz / (double)pmcyc_timer_hz(clock);
	if (job->earlier && job->earlier->warm_up.outcome == WARM_UP_SETTLED)
		plan.settled_ratio = job->earlier->fit.ratio;
	warm_up_begin(w, plan, (double)pmcyc_hz(clock) / (double)pmcyc_timer_hz(clock));
	while (!warm_up_is_over(w)) {
		const struct fit fit = measure_rate_quickly(&job->meter);

		warm_up_add(w, raw_ns() - start, &fit);
	}
	__atomic_store_n(&job->warming, false, __ATOMIC_RELAXED);
}

static double measure_idle_share(const struct measurement *m)
{
	const struct timespec nap = { 0, 1000000 };
	const uint64_t ticks = pmcyc_ticks_ordered(), cycles = pmcyc_read_ordered();

	nanosleep(&nap, NULL);
	return (double)(pmcyc_read_ordered() - cycles) /
	       ((double)(pmcyc_ticks_ordered() - ticks + m->step) * m->fit.ratio);
}

static void measure_with_clock(struct job *job)
{
	struct measurement *m = job->result;

	job->meter.step = measure_step(&job->meter.clock);
	warm_up(job);
	timer_check_begin(&job->meter);
	/* Measure the step again after the warm-up, because a slow core overstates it. */
	m->step = job->meter.step = measure_step(&job->meter.clock);
	m->fit = measure_rate(&job->meter, job->run->duration_ns, m->residuals);
	m->misreads = job->meter.misreads;
	warm_up_conclude(&m->warm_up, &m->fit);

	m->idle_share = 1;
	m->stated_hz = NS_PER_S;
	m->kernel_hz = (double)NS_PER_S;
	if (m->source == PMCYC_SOURCE_CLOCK)
		return;

	m->stated_hz = pmcyc_tick_hz();
	m->kernel_hz = timer_check_end(&job->meter, &m->kernel_hz_error);
	m->syscall_ns = cost_ns(COST_SYSCALL);
	m->timer_ns = cost_ns(COST_TIMER);
	if (pmcyc_counts(&job->meter.clock) && machine_has_pmuv3())
		m->counter_ns = cost_ns(COST_PMU);
	if (m->source == PMCYC_SOURCE_MODULE) {
		m->counter_ns = fmax(m->counter_ns, cost_ns(COST_COUNTER));
		m->idle_share = m->fit.ratio > 0 ? measure_idle_share(m) : 1;
	}
}

static void *measure_here(void *argument)
{
	struct job *job = argument;
	struct measurement *m = job->result;

	m->err = job->run->source < 0 ?
			 pmcyc_open(&job->meter.clock, 0) :
			 pmcyc_open_source(&job->meter.clock, (enum pmcyc_source)job->run->source);
	m->source = pmcyc_source_of(&job->meter.clock);
	sem_post(&job->start->opened);
	await(&job->start->go);
	if (!m->err)
		measure_with_clock(job);
	__atomic_store_n(&job->warming, false, __ATOMIC_RELAXED);
	pmcyc_close(&job->meter.clock);
	return NULL;
}

static void start_all(struct job *jobs, size_t count, struct start *start)
{
	size_t started = 0;

	sem_init(&start->opened, 0, 0);
	sem_init(&start->go, 0, 0);
	for (struct job *job = jobs; job < jobs + count; job++) {
		int err;

		job->start = start;
		err = start_pinned(&job->thread, job->result->cpu, measure_here, job);
		job->result->pinned = !err;
		started += !err;
		if (err)
			job->result->err = err;
	}
	for (size_t i = 0; i < started; i++)
		await(&start->opened);
	for (size_t i = 0; i < started; i++)
		sem_post(&start->go);
}

static void report_progress(const struct calibration *run, const struct job *jobs)
{
	for (;;) {
		size_t warming = 0;

		for (size_t i = 0; i < run->count; i++)
			warming += run->cpus[i].pinned &&
				   __atomic_load_n(&jobs[i].warming, __ATOMIC_RELAXED);
		if (!warming)
			return;
		run->progress(warming);
		nanosleep(&(struct timespec){ 0, PROGRESS_EVERY_NS }, NULL);
	}
}

int measure_cpus(struct calibration *run, const struct cpuset *cpus)
{
	struct start start;
	struct job *jobs;
	size_t count = 0;

	run->count = cpuset_count(cpus);
	run->cpus = calloc(run->count, sizeof(*run->cpus));
	jobs = calloc(run->count, sizeof(*jobs));
	if (!run->cpus || !jobs) {
		free(jobs);
		return -ENOMEM;
	}

	cpuset_for_each(cpu, cpus) {
		run->cpus[count].cpu = cpu;
		run->cpus[count].first = run->cpus;
		run->cpus[count].type = core_type_of(machine_midr("", cpu));
		jobs[count].run = run;
		jobs[count].result = &run->cpus[count];
		jobs[count].earlier = run->earlier ? &run->earlier[count] : NULL;
		jobs[count].warming = run->warm_up_ns != 0;
		count++;
	}
	start_all(jobs, count, &start);
	if (run->progress)
		report_progress(run, jobs);
	for (size_t i = 0; i < count; i++) {
		if (run->cpus[i].pinned)
			pthread_join(jobs[i].thread, NULL);
	}
	free(jobs);
	return 0;
}

bool stated_hz_holds(const struct measurement *m)
{
	return cntfrq_agrees(m->stated_hz, m->kernel_hz, m->kernel_hz_error);
}

double timer_hz(const struct measurement *m)
{
	return stated_hz_holds(m) ? (double)m->stated_hz : m->kernel_hz;
}

double cpu_hz(const struct measurement *m)
{
	return m->fit.ratio * timer_hz(m);
}

double error_ppm(const struct measurement *m)
{
	/* The CPU's rate is computed from the timer's rate, so it inherits the timer's error. */
	const double beyond = fabs((double)m->stated_hz - m->kernel_hz) - m->kernel_hz_error;
	const double timer_error = stated_hz_holds(m) ? fmax(beyond, 0) : m->kernel_hz_error;

	return m->fit.error_ppm + timer_error / m->kernel_hz * 1e6;
}

bool is_estimated(const struct measurement *m)
{
	return m->source > PMCYC_SOURCE_PERF_SYSCALL;
}

bool is_disturbed(const struct measurement *m)
{
	return m->fit.moved || m->fit.noisy || m->warm_up.outcome == WARM_UP_UNSETTLED;
}
