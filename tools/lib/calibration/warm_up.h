/* SPDX-License-Identifier: MIT */
/*
 * Extends the headers' warm-up for pmcyc calibrate. It takes cpufreq's limits into account, keeps
 * the measurements as points for a plot, and widens the rate's error bound by the variation among
 * those points. It does no I/O.
 */
#ifndef WARM_UP_H
#define WARM_UP_H

#include <pmcyc/impl/warm_up.h>

#include "fit.h"

#define WARM_UP_UNTIL_STEADY UINT64_MAX
#define WARM_UP_POINTS 1024

/* Every field except "ns" is 0 if it is not known. */
struct warm_up_plan {
	uint64_t ns; /* or WARM_UP_UNTIL_STEADY */
	uint64_t governor_period_ns;
	double top_ratio; /* the highest ratio that the governor may choose */
	double settled_ratio; /* the ratio at which this CPU settled a moment ago */
};

enum warm_up_outcome {
	WARM_UP_TOO_SHORT, /* there was none, or its fixed length was too short to judge */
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
	/* The first point is the speed at the start. A long warm-up keeps only some points. */
	struct warm_up_point points[WARM_UP_POINTS];
	size_t count;
	enum warm_up_outcome outcome;
	double lowest, highest; /* the ratio's range in the second half of an unsettled warm-up */
	double peak; /* the highest ratio that two measurements in a row reached */
	uint64_t left_peak_ns; /* when the ratio was last near the peak */
	bool throttled; /* the measurement after the warm-up was clearly below the peak */

	/* Private. */
	struct warm_up_plan plan;
	uint64_t added, keep_every;
	double last_ratio;
};

void warm_up_begin(struct warm_up *w, struct warm_up_plan plan, double start_ratio);
bool warm_up_is_over(const struct warm_up *w);

/* Adds a measurement that ended "ns" after the start. A failed one, with ratio 0, is allowed. */
void warm_up_add(struct warm_up *w, uint64_t ns, const struct fit *fit);

/* Whether the fit's ratio is over 2% below "ratio", even at the top of its error bound. */
bool is_clearly_below(const struct fit *fit, double ratio);

/*
 * Sets the outcome, given the measurement that followed the warm-up. It also widens that
 * measurement's error bound to cover the variation seen during the warm-up.
 */
void warm_up_conclude(struct warm_up *w, struct fit *fit);

#endif
