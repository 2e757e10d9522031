/* SPDX-License-Identifier: MIT */
/*
 * The one estimator of a core's speed, for clocks, pmcyc calibrate and pmcyc report.
 * It is pure arithmetic.
 *
 * Interrupts, preemption, WFE, firmware and a hypervisor all let time pass without counting
 * cycles, so they make a measured rate too low. Nothing of the kind makes it too high.
 * Therefore a rise is believed at once, and a fall only from a probe: a direct measurement
 * that keeps the core busy, and takes the fastest of several tries.
 */
#ifndef PMCYC_IMPL_RATE_H
#define PMCYC_IMPL_RATE_H

#include "base.h"

/*
 * A real core's clock wanders by about 100 ppm either way. A relative difference up to this size
 * does not count as a change of speed.
 */
#define PMCYC_WANDER_ 5e-4

/* Published ranges of speed reach 42 to 1. A larger change than this comes from a broken count. */
#define PMCYC_WIDEST_CHANGE_ 64

/*
 * A stretch is the time between two readings that the program made anyway. These two lengths are
 * multiples of the noise in those readings. The shortest stretch that is used gives the rate to
 * within 3%. A complete stretch gives it to within a quarter of PMCYC_WANDER_, so continuing the
 * stretch would only hide a later change of speed.
 */
#define PMCYC_SHORTEST_STRETCH_ 32
#define PMCYC_COMPLETE_STRETCH_ (4 / PMCYC_WANDER_)

/* A core's speed, or one measurement of it. */
struct pmcyc_rate_ {
	double ratio; /* cycles for each tick of the timer */
	double error; /* how far the ratio may be off, as a fraction of the ratio */
};

/* What a measurement showed. After each of the last three, another stretch must begin. */
enum pmcyc_verdict_ {
	PMCYC_TOO_SHORT_,
	PMCYC_SAME_RATE_,
	PMCYC_STRETCH_COMPLETE_, /* the same rate too */
	PMCYC_NEW_RATE_,
	PMCYC_RATE_IN_DOUBT_ /* the core slowed down, or it paused: only a probe can tell which */
};

/* Whether two rates are equal, within their errors and the wander. */
static inline int pmcyc_rates_agree_(struct pmcyc_rate_ known, struct pmcyc_rate_ measured)
{
	return __builtin_fabs(measured.ratio - known.ratio) <=
	       known.ratio * (known.error + measured.error + PMCYC_WANDER_);
}

/* Updates the rate from a measurement. "probed" says that the measurement has no pause in it. */
static inline enum pmcyc_verdict_ pmcyc_update_rate_(struct pmcyc_rate_ *rate,
						     struct pmcyc_rate_ measured, int probed)
{
	const double least = probed ? rate->ratio / PMCYC_WIDEST_CHANGE_ : rate->ratio;

	if (pmcyc_rates_agree_(*rate, measured)) {
		*rate = measured.error < rate->error ? measured : *rate;
		return PMCYC_SAME_RATE_;
	}
	if (!(measured.ratio > least && measured.ratio < rate->ratio * PMCYC_WIDEST_CHANGE_))
		return PMCYC_RATE_IN_DOUBT_;
	*rate = measured;
	return PMCYC_NEW_RATE_;
}

/*
 * Updates the rate from a stretch. "noise" is the possible error of its ticks, and must be above 0.
 */
static inline enum pmcyc_verdict_ pmcyc_observe_stretch_(struct pmcyc_rate_ *rate, double cycles,
							 double ticks, double noise)
{
	struct pmcyc_rate_ measured;
	enum pmcyc_verdict_ verdict;

	if (ticks < PMCYC_SHORTEST_STRETCH_ * noise)
		return PMCYC_TOO_SHORT_;
	measured.ratio = cycles / ticks;
	measured.error = noise / ticks;
	verdict = pmcyc_update_rate_(rate, measured, 0);
	if (verdict == PMCYC_SAME_RATE_ && ticks >= PMCYC_COMPLETE_STRETCH_ * noise)
		return PMCYC_STRETCH_COMPLETE_;
	return verdict;
}

/* Adds a value to "count" values that are sorted, largest first. */
PMCYC_OUTLINE_ void pmcyc_insert_(float *values, int count, double value)
{
	for (; count > 0 && values[count - 1] < (float)value; count--)
		values[count] = values[count - 1];
	values[count] = (float)value;
}

/* How many of a probe's tries, sorted from the fastest, agree with the first of them. */
static inline int pmcyc_tries_that_agree_(const float *ratios, int count, double error)
{
	int agree = 1;

	while (agree < count && ratios[agree] >= ratios[0] * (1 - error - PMCYC_WANDER_))
		agree++;
	return agree;
}

/*
 * The rate that a probe's tries show: the fastest that another try confirms, averaged with all
 * that confirm it. One try alone can be too fast, since a try subtracts the cost of its own
 * reads, and a disturbance can inflate that cost. If no two of the four or more tries agree,
 * the result is the second fastest, with its distance from the third as its error. A try that
 * failed has the ratio 0 and confirms nothing. The result is 0 unless two tries succeeded.
 */
static inline struct pmcyc_rate_ pmcyc_rate_of_tries_(const float *ratios, int count, double error)
{
	struct pmcyc_rate_ rate = { 0, error };
	int agree = 1;

	for (int first = 0; first < count && agree == 1 && ratios[first] > 0; first++) {
		agree = pmcyc_tries_that_agree_(ratios + first, count - first, error);
		for (int i = 0; agree > 1 && i < agree; i++)
			rate.ratio += (double)ratios[first + i] / agree;
	}
	if (agree == 1 && ratios[1] > 0) {
		rate.ratio = ratios[1];
		rate.error = 1 - ratios[2] / ratios[1];
	}
	return rate;
}

#endif
