// SPDX-License-Identifier: MIT
#include "speed.h"

#include <math.h>

void speed_init(struct speed *speed, const struct trace_header *header)
{
	const double ratio = (double)header->hz / (double)header->tick_hz;

	*speed = (struct speed){ .rate = { ratio, PROBED_RATE_ERROR },
				 .from_marks = !header->timing.misses_time,
				 .timer_read = header->timing.timer_read,
				 .noise = header->timing.noise,
				 .tick_step = header->timing.tick_step,
				 .fastest = ratio };
}

void speed_set(struct speed *speed, double ratio)
{
	const struct pmcyc_rate_ probed = { ratio, PROBED_RATE_ERROR };
	const enum pmcyc_verdict_ verdict = pmcyc_update_rate_(&speed->rate, probed, true);

	if (verdict == PMCYC_RATE_IN_DOUBT_)
		return;
	/* If the marks cannot refine the rate, the recorder's latest probe is the best estimate. */
	if (!speed->from_marks)
		speed->rate = probed;
	speed->stretch = (struct gap){ 0, 0 };
	speed->fastest = fmax(speed->fastest, speed->rate.ratio);
}

/*
 * Gaps are summed into a stretch. Each gap ends with the reading that begins the next, so the sum
 * has no more noise than a single gap.
 */
void speed_add(struct speed *speed, struct gap gap)
{
	struct gap *stretch = &speed->stretch;
	enum pmcyc_verdict_ verdict;

	/*
	 * An interrupt between a mark's reads of the counter and of the timer makes one gap look
	 * slow, and the next one fast. So the gap after a slow stretch is ignored.
	 */
	if (!speed->from_marks || speed->was_slow) {
		speed->was_slow = false;
		return;
	}
	stretch->cycles += gap.cycles;
	stretch->ticks += gap.ticks;
	verdict =
		pmcyc_observe_stretch_(&speed->rate, stretch->cycles, stretch->ticks, speed->noise);
	if (verdict >= PMCYC_STRETCH_COMPLETE_)
		*stretch = (struct gap){ 0, 0 };
	speed->was_slow = verdict == PMCYC_RATE_IN_DOUBT_;
	speed->fastest = fmax(speed->fastest, speed->rate.ratio);
}

double speed_own_cycles(const struct speed *speed, double ratio_before, struct gap gap,
			double own_ticks)
{
	const double by_time = gap.ticks > 0 ? gap.cycles * own_ticks / gap.ticks : 0;

	if (speed->from_marks &&
	    gap.cycles >= 0.98 * gap.ticks * fmax(ratio_before, speed->rate.ratio))
		return by_time;
	/*
	 * The gap may have fewer cycles than its time implies, because the speed changed or the
	 * counter stopped in idle. If no other task ran, all the cycles are the thread's. So give
	 * it as many of them as it could have used at the highest speed seen.
	 */
	return fmax(by_time, fmin(gap.cycles, own_ticks * speed->fastest));
}
