/* SPDX-License-Identifier: MIT */
/* Spins on several CPUs at once, and notes each time that one of them stalls. */
#ifndef JITTER_H
#define JITTER_H

#include <pmcyc/clock.h>
#include <pthread.h>
#include <semaphore.h>

#include "lib/machine/cpuset.h"
#include "stalls.h"

struct jitter;

struct cpu_jitter {
	int cpu;
	int err; /* 0, or -errno if this CPU's thread could not start or open its clock */
	bool is_pinned;
	bool has_moved; /* the thread was taken off this CPU for good, which ended the measurement */
	bool was_starved; /* the thread got no time on this CPU, and so had to be moved */
	enum pmcyc_source source;
	uint64_t round_ns; /* how long one undisturbed round of the loop takes */
	uint64_t threshold_ns;
	uint64_t wall_start_ns, measured_ns;
	struct stalls stalls;

	/* Private. */
	struct jitter *jitter;
	pthread_t thread;
	sem_t *waits_at; /* the last gate that the thread has reached; atomic */
};

/* The caller zeroes this, sets "duration_ns" and "threshold_ns", and frees "cpus" at the end. */
struct jitter {
	uint64_t duration_ns;
	/* A CPU whose loop is too slow for this threshold uses a higher one. */
	uint64_t threshold_ns;

	size_t count;
	struct cpu_jitter *cpus;

	/* Private. */
	sem_t ready, go, may_close;
	bool must_stop; /* atomic */
};

/*
 * Starts a thread on each CPU, and moves the caller to other CPUs if there are any. Returns false
 * if memory runs out.
 */
bool jitter_start(struct jitter *jitter, const struct cpuset *cpus);

/* Waits until all threads have ended. With "early", it ends them first. */
void jitter_end(struct jitter *jitter, bool early);

#endif
