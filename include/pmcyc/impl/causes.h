/* SPDX-License-Identifier: MIT */
/*
 * The one classifier of where a stretch of time went, for poll.h, pmcyc jitter and pmcyc report.
 * It is pure arithmetic.
 *
 * The module measures interrupts, waiting for a CPU, and sleep. A pause shows as time in which the
 * thread had the CPU and the counter did not count. The rest is the thread's own work, but only if
 * all of those could be seen. Otherwise the rest is unknown.
 */
#ifndef PMCYC_IMPL_CAUSES_H
#define PMCYC_IMPL_CAUSES_H

#include "../uapi.h"
#include "rate.h"

/* The time between two readings of one thread, and what is known about it. All times are ticks. */
struct pmcyc_stretch_ {
	double ticks;
	double cycles; /* while the thread had the CPU, the kernel's included; below 0 if not known */
	struct pmcyc_rate_ rate; /* the lowest that the core is known to have had meanwhile */
	double noise; /* how far the two counters can stray from each other */
	int is_tracked; /* the module has measured its delays */

	/* The caller zeroes these, and adds each of the module's delays to its cause. */
	double parts[PMCYC_CAUSES];
};

/*
 * Completes the parts, so that they add up to the stretch. A delay that began just before or
 * after it can make the module's figures too long. They are then scaled down to fit, and the
 * function returns that scale. Otherwise it returns 1.
 */
static inline double pmcyc_divide_stretch_(struct pmcyc_stretch_ *stretch)
{
	double *parts = stretch->parts;
	const double delays =
		parts[PMCYC_CAUSE_INTERRUPT] + parts[PMCYC_CAUSE_TASK] + parts[PMCYC_CAUSE_ASLEEP];
	const double whole = stretch->ticks > 0 ? stretch->ticks : 0;
	const double scale = delays > whole ? whole / delays : 1;
	double rest = whole - scale * delays, on_cpu, paused;

	for (int cause = 0; cause < PMCYC_CAUSES; cause++)
		parts[cause] *= scale;
	on_cpu = rest + parts[PMCYC_CAUSE_INTERRUPT];
	paused = on_cpu - stretch->cycles / stretch->rate.ratio;
	if (stretch->cycles >= 0 &&
	    paused > stretch->noise + on_cpu * (stretch->rate.error + PMCYC_WANDER_)) {
		parts[PMCYC_CAUSE_PAUSED] = paused < rest ? paused : rest;
		rest -= parts[PMCYC_CAUSE_PAUSED];
	}
	parts[stretch->is_tracked && stretch->cycles >= 0 ? PMCYC_CAUSE_WORK :
							    PMCYC_CAUSE_UNKNOWN] = rest;
	return scale;
}

/* The cause of the largest part, leaving out one cause. To leave out none, give PMCYC_CAUSES. */
static inline enum pmcyc_cause pmcyc_largest_part_(const struct pmcyc_stretch_ *stretch,
						   enum pmcyc_cause left_out)
{
	int largest = PMCYC_CAUSE_UNKNOWN;

	for (int cause = 0; cause < PMCYC_CAUSES; cause++) {
		if (cause != (int)left_out && stretch->parts[cause] > stretch->parts[largest])
			largest = cause;
	}
	return (enum pmcyc_cause)largest;
}

/* What a reader last saw of one of the module's running totals. */
struct pmcyc_delay_seen_ {
	uint64_t identity, ticks;
};

/* Returns how much a total has grown. The module starts it anew when it gives the entry to another cause. */
static inline uint64_t pmcyc_delay_growth_(struct pmcyc_delay_seen_ *seen, uint64_t identity,
					   uint64_t ticks)
{
	const uint64_t before =
		seen->identity == identity && seen->ticks <= ticks ? seen->ticks : 0;

	seen->identity = identity;
	seen->ticks = ticks;
	return ticks - before;
}

/* What a reader last saw of all the totals in a thread's page. */
struct pmcyc_delays_seen_ {
	struct pmcyc_delay_seen_ entries[PMCYC_DELAYS];
	uint64_t changes, away_cycles, uncounted_switches;
	int was_late; /* the totals were read after a later switch, and held some of the next gap */
};

/*
 * The cycles in which the thread had a CPU, from the difference of two raw counts and the page's
 * two totals at the second. The result is below 0 if a CPU without the counter was involved.
 */
static inline double pmcyc_cycles_on_cpu_(struct pmcyc_delays_seen_ *seen, uint64_t counted,
					  uint64_t away_cycles, uint64_t uncounted_switches)
{
	const int64_t cycles = (int64_t)(counted - (away_cycles - seen->away_cycles));
	const int is_whole = uncounted_switches == seen->uncounted_switches;

	seen->away_cycles = away_cycles;
	seen->uncounted_switches = uncounted_switches;
	return is_whole ? (double)cycles : -1;
}

#endif
