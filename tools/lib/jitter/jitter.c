// SPDX-License-Identifier: MIT
#include "jitter.h"

#include <errno.h>
#include <stdlib.h>
#include <time.h>

#include "lib/machine/direct_clock.h"
#include "lib/machine/machine.h"
#include "lib/machine/pinned.h"
#include "sampler/spin.h"

/* A thread that keeps the others waiting for this long is taken to be starved of its CPU. */
#define PATIENCE_SECONDS 5

static void wait_at(struct cpu_jitter *own, sem_t *gate)
{
	__atomic_store_n(&own->waits_at, gate, __ATOMIC_RELAXED);
	sem_post(&own->jitter->ready);
	await(gate);
}

/* Opening a clock can interrupt other CPUs, so no thread measures until all have opened theirs. */
static void *measure(void *data)
{
	struct cpu_jitter *own = data;
	struct pmcyc_clock clock;

	stalls_init(&own->stalls, own->jitter->duration_ns);
	own->err = open_without_system_calls(&clock);
	own->source = pmcyc_source_of(&clock);
	wait_at(own, &own->jitter->go);
	if (!own->err)
		spin(own, &clock);
	stalls_sort(&own->stalls);
	/* Closing a clock can interrupt other CPUs too. */
	wait_at(own, &own->jitter->may_close);
	pmcyc_close(&clock);
	return NULL;
}

static void move_to_callers_cpus(const struct cpu_jitter *own)
{
	struct cpuset cpus;

	if (!sched_getaffinity(0, sizeof(cpus), (cpu_set_t *)&cpus))
		pthread_setaffinity_np(own->thread, sizeof(cpus), (const cpu_set_t *)&cpus);
}

static void rescue_starved_threads(struct jitter *jitter, const sem_t *gate)
{
	for (struct cpu_jitter *own = jitter->cpus; own < jitter->cpus + jitter->count; own++) {
		if (own->is_pinned && __atomic_load_n(&own->waits_at, __ATOMIC_RELAXED) != gate) {
			own->was_starved = true;
			move_to_callers_cpus(own);
		}
	}
}

static void wait_for_all(struct jitter *jitter, const sem_t *gate)
{
	for (size_t i = 0; i < jitter->count; i++) {
		while (jitter->cpus[i].is_pinned) {
			struct timespec deadline;

			clock_gettime(CLOCK_REALTIME, &deadline);
			deadline.tv_sec += PATIENCE_SECONDS;
			if (!sem_timedwait(&jitter->ready, &deadline))
				break;
			if (errno == ETIMEDOUT)
				rescue_starved_threads(jitter, gate);
		}
	}
}

static void open_gate(const struct jitter *jitter, sem_t *gate)
{
	for (size_t i = 0; i < jitter->count; i++) {
		if (jitter->cpus[i].is_pinned)
			sem_post(gate);
	}
}

static void move_away_from(const struct cpuset *cpus)
{
	struct cpuset others, isolated;

	machine_cpus(&others, "online");
	machine_isolated(&isolated);
	cpuset_for_each(cpu, cpus)
		cpuset_remove(&others, cpu);
	cpuset_for_each(cpu, &isolated)
		cpuset_remove(&others, cpu);
	/* This fails if there is no other CPU, which does little harm: the caller only sleeps. */
	sched_setaffinity(0, sizeof(others), (const cpu_set_t *)&others);
}

bool jitter_start(struct jitter *jitter, const struct cpuset *cpus)
{
	jitter->cpus = calloc(cpuset_count(cpus), sizeof(*jitter->cpus));
	if (!jitter->cpus)
		return false;
	move_away_from(cpus);
	sem_init(&jitter->ready, 0, 0);
	sem_init(&jitter->go, 0, 0);
	sem_init(&jitter->may_close, 0, 0);
	cpuset_for_each(cpu, cpus) {
		struct cpu_jitter *own = &jitter->cpus[jitter->count++];
		int err;

		own->cpu = cpu;
		own->jitter = jitter;
		err = start_pinned(&own->thread, cpu, measure, own);
		own->is_pinned = !err;
		if (err)
			own->err = err;
	}
	wait_for_all(jitter, &jitter->go);
	open_gate(jitter, &jitter->go);
	return true;
}

void jitter_end(struct jitter *jitter, bool early)
{
	__atomic_store_n(&jitter->must_stop, early, __ATOMIC_RELAXED);
	wait_for_all(jitter, &jitter->may_close);
	/* A real-time task could take a thread's CPU even now, and keep the thread from ending. */
	for (size_t i = 0; i < jitter->count; i++) {
		if (jitter->cpus[i].is_pinned)
			move_to_callers_cpus(&jitter->cpus[i]);
	}
	open_gate(jitter, &jitter->may_close);
	for (size_t i = 0; i < jitter->count; i++) {
		if (jitter->cpus[i].is_pinned)
			pthread_join(jitter->cpus[i].thread, NULL);
	}
}
