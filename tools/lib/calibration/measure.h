/* SPDX-License-Identifier: MIT */
/* Measures CPUs, each from a thread of its own, all at once. */
#ifndef MEASURE_H
#define MEASURE_H

#include <pmcyc.h>

#include "lib/machine/cpuset.h"
#include "lib/machine/machine.h"
#include "warm_up.h"

struct measurement {
	int cpu;
	const struct measurement *first; /* of the same run */
	struct core_type type;
	int err; /* 0, or -errno from pinning the thread or opening the source */
	bool pinned;
	enum pmcyc_source source;
	struct warm_up warm_up;
	struct fit fit;
	struct residual residuals[FIT_MAX_SAMPLES]; /* fit.used of them */

	uint64_t stated_hz; /* CNTFRQ on this CPU */
	double kernel_hz, kernel_hz_error; /* the timer's rate by the kernel's clock */
	uint64_t step;
	uint32_t misreads;
	double timer_ns, counter_ns, syscall_ns; /* the cost of one; 0 if not measured */
	double idle_share; /* of the expected cycles, those counted while asleep */
};

struct calibration {
	uint64_t duration_ns;
	uint64_t warm_up_ns; /* or WARM_UP_UNTIL_STEADY */
	const struct measurement *earlier; /* of the same CPUs, to shorten the warm-up; or null */
	void (*progress)(size_t warming); /* or null; hears how many CPUs still warm up */
	int source; /* an enum pmcyc_source, or -1 for the best on each CPU */
	size_t count;
	struct measurement *cpus;
};

/* Fills in count and cpus, which the caller frees. Returns 0 or -ENOMEM. */
int measure_cpus(struct calibration *run, const struct cpuset *cpus);

/* Whether CNTFRQ and the kernel's clock agree on the timer's rate. */
bool stated_hz_holds(const struct measurement *m);

/* The timer's rate to go by, and the CPU's. */
double timer_hz(const struct measurement *m);
double cpu_hz(const struct measurement *m);

/* The bound of cpu_hz(). */
double error_ppm(const struct measurement *m);

bool is_estimated(const struct measurement *m);
bool is_disturbed(const struct measurement *m);

/* A counter that sees less than this share of a sleep stops in idle. */
#define IDLE_SHARE_LIMIT 0.5

#endif
