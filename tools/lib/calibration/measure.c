// SPDX-License-Identifier: MIT
#include "measure.h"

#include <math.h>
#include <pthread.h>
#include <time.h>

#include "../cost.h"
#include "sampler.h"

#define STEP_READS 512
#define MAX_ESTIMATES 1024

/* What one estimate of pmcyc_recalibrate() is good to, from a counter and without one. */
#define COUNTED_FLOOR_PPM 200
#define ESTIMATED_FLOOR_PPM 5000

struct job {
	const struct calibration *run;
	struct measurement *result;
	struct pmcyc_clock clock;
	struct trace trace, stretch;
	pthread_t thread;
};

PMCYC_INLINE_ uint64_t read_timer(void *clock)
{
	(void)clock;
	return pmcyc_ticks_ordered();
}

PMCYC_INLINE_ uint64_t read_module(void *clock)
{
	(void)clock;
	return pmcyc_read_ordered();
}

/* The CPU's counter runs on while another thread has the CPU. */
PMCYC_INLINE_ uint64_t module_stay(void *clock)
{
	(void)clock;
	return 0;
}

PMCYC_INLINE_ uint64_t read_perf(void *clock)
{
	pmcyc_barrier_();
	return pmcyc_source_cycles_(clock);
}

PMCYC_INLINE_ uint64_t perf_stay(void *clock)
{
	pmcyc_prepare_(clock);
	return ((const struct pmcyc_clock *)clock)->epoch;
}

static uint64_t measure_step(const struct pmcyc_clock *clock)
{
	double differences[STEP_READS];

	for (size_t i = 0; i < STEP_READS; i++) {
		const uint64_t first = pmcyc_source_ticks_(clock);

		sampler_delay(i / 2 % 32, i & 1);
		pmcyc_barrier_();
		differences[i] = (double)(pmcyc_source_ticks_(clock) - first);
	}
	/* A very slow timer may not have moved; opening the clock waited for it. */
	return timer_step(differences, STEP_READS) ?: clock->tick_step;
}

/* A thread's cycles lie on a line only between two switches: take the longest stretch. */
static void sample_perf(struct job *job, struct plan plan)
{
	const struct counters from = { read_perf, read_timer, perf_stay, &job->clock };
	bool whole = false;

	for (int tries = 0; tries < 10 && !whole && job->trace.count < FIT_MAX_SAMPLES / 2;
	     tries++) {
		whole = sampler_run(from, plan, &job->stretch);
		if (job->stretch.count > job->trace.count)
			job->trace = job->stretch;
	}
}

static void fit_line(struct job *job)
{
	struct measurement *m = job->result;
	/* A step of 41.7 ticks is sometimes 42, and the first estimate of the rate is rough. */
	const double step_cycles = (double)(m->step + (m->step > 1)) * job->clock.cycles_per_tick;
	const struct plan plan = { pmcyc_ns_to_ticks(&job->clock, job->run->duration_ns), m->step,
				   (uint64_t)(1.02 * step_cycles + 1) };

	if (m->source == PMCYC_SOURCE_MODULE)
		sampler_run((struct counters){ read_module, read_timer, module_stay, NULL }, plan,
			    &job->trace);
	else
		sample_perf(job, plan);
	m->misreads = job->trace.misreads;
	m->fit = fit_samples(job->trace.samples, job->trace.count, m->step, m->residuals);
}

/* A source that misses interrupts, or counts nothing, lies on no line. */
static void repeat_estimates(struct job *job)
{
	const uint64_t start = pmcyc_kernel_ns_(PMCYC_CLOCK_RAW_);
	const uint64_t every = job->run->duration_ns / MAX_ESTIMATES;
	const uint64_t first_tick = pmcyc_source_ticks_(&job->clock);
	struct measurement *m = job->result;
	double ratios[MAX_ESTIMATES];
	uint64_t elapsed = 0, last_tick = first_tick;
	size_t count = 0;

	for (size_t tries = 0; tries < 3 || elapsed < job->run->duration_ns; tries++) {
		const int err = pmcyc_recalibrate(&job->clock);

		for (int reads = 0; reads < 256; reads++) {
			const uint64_t now = pmcyc_source_ticks_(&job->clock);

			m->misreads += now < last_tick;
			last_tick = now;
		}
		elapsed = pmcyc_kernel_ns_(PMCYC_CLOCK_RAW_) - start;
		if (err || count == MAX_ESTIMATES || elapsed < count * every)
			continue;
		ratios[count] = job->clock.cycles_per_tick;
		m->residuals[count] =
			(struct residual){ (double)(last_tick - first_tick), ratios[count] };
		count++;
	}
	m->fit = fit_estimates(ratios, count,
			       pmcyc_counts(&job->clock) ? COUNTED_FLOOR_PPM : ESTIMATED_FLOOR_PPM);
	/* In cycles, over the time that one estimate stands for. */
	for (size_t i = 0; i < count; i++)
		m->residuals[i].cycles = (m->residuals[i].cycles - m->fit.ratio) *
					 (double)(last_tick - first_tick) / (double)count;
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
	const struct pmcyc_stamp_ first = pmcyc_stamp_now_();

	m->step = measure_step(&job->clock);
	if (pmcyc_counts(&job->clock) & PMCYC_COUNTS_KERNEL)
		fit_line(job);
	else
		repeat_estimates(job);

	m->idle_share = 1;
	m->stated_hz = PMCYC_NS_HZ_;
	m->kernel_hz = (double)PMCYC_NS_HZ_;
	if (m->source == PMCYC_SOURCE_CLOCK)
		return;

	m->stated_hz = pmcyc_tick_hz();
	m->kernel_hz = pmcyc_timer_rate_(first, pmcyc_stamp_now_(), m->step, &m->kernel_hz_error);
	m->syscall_ns = cost_ns(COST_SYSCALL);
	m->timer_ns = cost_ns(COST_TIMER);
	if (pmcyc_counts(&job->clock) && machine_has_pmu())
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
			 pmcyc_open(&job->clock, 0) :
			 pmcyc_open_source(&job->clock, (enum pmcyc_source)job->run->source);
	m->source = pmcyc_source_of(&job->clock);
	if (!m->err)
		measure_with_clock(job);
	pmcyc_close(&job->clock);
	return NULL;
}

static int start_pinned(struct job *job)
{
	struct cpuset only = { 0 };
	pthread_attr_t attributes;
	int err;

	cpuset_add(&only, job->result->cpu);
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, (size_t)512 << 10);
	err = pthread_attr_setaffinity_np(&attributes, sizeof(only), (const cpu_set_t *)&only);
	if (!err)
		err = pthread_create(&job->thread, &attributes, measure_here, job);
	pthread_attr_destroy(&attributes);
	return -err;
}

int measure_cpus(struct calibration *run, const struct cpuset *cpus)
{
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
		count++;
	}
	/* The thread for our own CPU would hold up the starting of the others. */
	for (int pass = 0, own = sched_getcpu(); pass < 2; pass++) {
		for (size_t i = 0; i < count; i++) {
			int err;

			if ((run->cpus[i].cpu == own) != pass)
				continue;
			err = start_pinned(&jobs[i]);
			run->cpus[i].pinned = !err;
			if (err)
				run->cpus[i].err = err;
		}
	}
	for (size_t i = 0; i < count; i++) {
		if (run->cpus[i].pinned)
			pthread_join(jobs[i].thread, NULL);
	}
	free(jobs);
	return 0;
}

bool stated_hz_holds(const struct measurement *m)
{
	return fabs((double)m->stated_hz - m->kernel_hz) <= m->kernel_hz_error + m->kernel_hz / 1e4;
}

double timer_hz(const struct measurement *m)
{
	return stated_hz_holds(m) ? (double)m->stated_hz : m->kernel_hz;
}

double cpu_hz(const struct measurement *m)
{
	return m->fit.ratio * timer_hz(m);
}
