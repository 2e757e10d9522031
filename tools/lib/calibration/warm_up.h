/* SPDX-License-Identifier: MIT */
/*
 * The headers' warm-up, with what pmcyc calibrate adds to it: cpufreq's limits, the points for a
 * plot, and a bound on the rate from what they showed. No I/O.
 */
#ifndef WARM_UP_H
#define WARM_UP_H

#include <pmcyc/impl/warm_up.h>

#include "fit.h"

#define WARM_UP_UNTIL_STEADY UINT64_MAX
#define WARM_UP_POINTS 1024

/* All but the first are 0 where they are not known. */
struct warm_up_plan {
	uint64_t ns; /* or WARM_UP_UNTIL_STEADY */
	uint64_t governor_period_ns;
	double top_ratio; /* the most that the governor may choose */
	double settled_ratio; /* where this CPU settled a moment ago */
};

enum warm_up_outcome {
	WARM_UP_TOO_SHORT, /* to tell; only if its length was given */
	WARM_UP_SETTLED,
	WARM_UP_UNSETTLED
};

struct warm_up_point {
	uint64_t ns;
	double ratio, error_ppm;
	bool disturbed;
};

struct warm_up {
	struct pmcyc_warm_up_ progress; /* its field "ns" is the time so far */
	struct warm_up_point
		points[WARM_UP_POINTS]; /* the first is the start; a long run keeps some */
	size_t count;
	enum warm_up_outcome outcome;
	double lowest, highest; /* the ratio in the second half of an unsettled run */

	/* Private. */
	struct warm_up_plan plan;
	uint64_t added, keep_every;
};

void warm_up_begin(struct warm_up *w, struct warm_up_plan plan, double start_ratio);
bool warm_up_is_over(const struct warm_up *w);

/* Takes a measurement that ended this long after the start. It may have failed. */
void warm_up_add(struct warm_up *w, uint64_t ns, const struct fit *fit);

/* Sets the outcome from the measurement that followed, and widens its bound by what was seen. */
void warm_up_conclude(struct warm_up *w, struct fit *fit);

#endif
