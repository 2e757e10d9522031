/* SPDX-License-Identifier: MIT */
/* Calibrates several CPUs at the same time, with one thread on each. */
#ifndef MEASURE_H
#define MEASURE_H

#include <pmcyc.h>

#include "lib/machine/cpuset.h"
#include "lib/machine/machine.h"
#include "warm_up.h"

struct measurement {
	int cpu;
	const struct measurement *first; /* the first CPU's measurement in the same run */
	struct core_type type;
	int err; /* 0, or -errno from pinning the thread or opening the source */
	bool pinned;
	enum pmcyc_source source;
	double top_hz; /* the highest speed that cpufreq allows, or 0 if unknown */
	struct warm_up warm_up;
	struct fit fit;
	struct residual residuals[FIT_MAX_SAMPLES]; /* fit.used entries are valid */

	uint64_t stated_hz; /* CNTFRQ on this CPU */
	double kernel_hz, kernel_hz_error; /* the timer's rate by the kernel's clock */
	uint64_t step;
	uint32_t misreads;
	/* The cost of one read or call; 0 if not measured. */
	double timer_ns, counter_ns, syscall_ns;
	double idle_share; /* the share of the expected cycles that were counted during a sleep */
};

struct calibration {
	uint64_t duration_ns;
	uint64_t warm_up_ns; /* or WARM_UP_UNTIL_STEADY */
	/* Earlier measurements of the same CPUs, which shorten the warm-up; or null. */
	const struct measurement *earlier;
	/* If not null, this is called with the number of CPUs that are still warming up. */
	void (*progress)(size_t warming);
	int source; /* an enum pmcyc_source, or -1 for the best on each CPU */
	size_t count;
	struct measurement *cpus;
};

/* Fills in count and cpus, which the caller frees. Returns 0 or -ENOMEM. */
int measure_cpus(struct calibration *run, const struct cpuset *cpus);

/* Whether CNTFRQ and the kernel's clock agree on the timer's rate. */
bool stated_hz_holds(const struct measurement *m);

/*
 * timer_hz() is CNTFRQ if the kernel's clock confirms it, and otherwise the measured rate of the
 * timer. cpu_hz() is the CPU's rate, computed from timer_hz().
 */
double timer_hz(const struct measurement *m);
double cpu_hz(const struct measurement *m);

/* The error bound of cpu_hz(). */
double error_ppm(const struct measurement *m);

bool is_estimated(const struct measurement *m);
bool is_disturbed(const struct measurement *m);

/* A counter that counts less than this share of a sleep's cycles is taken to stop in idle. */
#define IDLE_SHARE_LIMIT 0.5

#endif
