// SPDX-License-Identifier: MIT
#include "verdicts.h"

#include <math.h>
#include <string.h>

/*
 * A source that reads the counter directly may be off by COUNTER_CYCLES, plus COUNTER_SHARE of the
 * true length to allow for a loop's branches.
 */
#define COUNTER_CYCLES 5
#define COUNTER_SHARE 0.01

/* Any other source must be accurate to this share, unless it sets PMCYC_BELOW_NOISE. */
#define RESOLVED_SHARE 0.25

#define MOST_FALSE_FLAGS 0.02

/*
 * After WFE, the rate must be at least this share of what it was before. The margin allows for a
 * core that boosts. A clock that mistook the pause in WFE for a lower speed loses far more.
 */
#define LOWEST_RATE_SHARE 0.75

static struct check_outcome passes_if(bool good, const char *why_not)
{
	return (struct check_outcome){ good ? CHECK_OK : CHECK_FAILED, good ? "" : why_not };
}

static struct check_outcome skipped(const char *why)
{
	return (struct check_outcome){ CHECK_SKIPPED, why };
}

static bool is_right(const struct source_timing *timing, struct span_summary spans, double truth)
{
	const double error = fabs(spans.cycles - truth);

	if (timing->reads_counter)
		return error <= COUNTER_CYCLES + COUNTER_SHARE * truth;
	return spans.below_noise || error <= RESOLVED_SHARE * truth;
}

static struct check_outcome judge_additions(const struct source_timing *timing)
{
	bool right = true, resolved = false;

	for (int i = 0; i < CHAINS; i++) {
		right &= is_right(timing, timing->chains[i], chain_lengths[i]);
		resolved |= !timing->chains[i].below_noise;
	}
	if (right && !resolved)
		return skipped("even the longest chain is below this source's noise");
	return passes_if(
		right,
		"a chain of additions measured the wrong number of cycles, and was not flagged");
}

static struct check_outcome judge_ordering(const struct source_timing *timing)
{
	if (timing->divisions_expected == 0)
		return skipped("it needs ARM64");
	if (!timing->reads_counter)
		return skipped("this source cannot resolve a few cycles");
	return passes_if(is_right(timing, timing->divisions, timing->divisions_expected),
			 "a span around a few divisions measured too few or too many cycles");
}

struct check_outcome judge_timing(const struct source_timing *timing, enum timing_check check,
				  int signal)
{
	if (!timing->finished)
		return passes_if(false, signal ? strsignal(signal) : "the timing did not finish");
	if (check == CHECK_ADDITIONS)
		return judge_additions(timing);
	if (check == CHECK_ORDERING)
		return judge_ordering(timing);
	if (check == CHECK_FLAGS)
		return passes_if(
			timing->false_flags <= MOST_FALSE_FLAGS,
			"over 2% of spans were flagged with no context switch; is the CPU's speed fixed?");
	if (timing->lowest_hz_after_wfe == 0)
		return skipped("it needs ARM64");
	return passes_if(timing->lowest_hz_after_wfe >= LOWEST_RATE_SHARE * timing->hz,
			 "waiting with WFE lowered the rate");
}
