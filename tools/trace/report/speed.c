// SPDX-License-Identifier: MIT
#include "speed.h"

#include <math.h>

/* Lengths, as multiples of the noise. */
#define RECENT_LENGTH 32
#define STEADY_LENGTH 256

/* A ratio this many times above or below that at the start comes from a broken count. */
#define WIDEST_CHANGE 64

static bool is_possible(const struct speed *speed, double ratio)
{
	return ratio > speed->start / WIDEST_CHANGE && ratio < speed->start * WIDEST_CHANGE;
}

/* Puts the ratio in "steady", with the weight of this many ticks at most. */
static void make_steady(struct speed *speed, double ticks)
{
	ticks = fmin(ticks, STEADY_LENGTH * speed->noise);
	speed->steady = (struct gap){ ticks * speed->ratio, ticks };
	speed->recent = (struct gap){ 0, 0 };
	speed->fastest = fmax(speed->fastest, speed->ratio);
}

void speed_init(struct speed *speed, const struct trace_header *header)
{
	*speed = (struct speed){ .from_marks = !header->timing.misses_time,
				 .timer_read = header->timing.timer_read,
				 .noise = header->timing.noise,
				 .start = (double)header->hz / (double)header->tick_hz };
	speed_set(speed, speed->start);
}

void speed_set(struct speed *speed, double ratio)
{
	if (!is_possible(speed, ratio))
		return;
	speed->ratio = ratio;
	make_steady(speed, INFINITY);
}

/* Neighbouring gaps share a reading, so a run of them has no more noise than one has. */
void speed_add(struct speed *speed, struct gap gap)
{
	struct gap *recent = &speed->recent, *steady = &speed->steady;
	double ticks, ratio;

	if (!speed->from_marks)
		return;
	recent->cycles += gap.cycles;
	recent->ticks += gap.ticks;
	if (fabs(recent->cycles - recent->ticks * speed->ratio) > speed->noise * speed->ratio)
		*steady = (struct gap){ 0, 0 };
	ticks = steady->ticks + recent->ticks;
	ratio = ticks > 0 ? (steady->cycles + recent->cycles) / ticks : 0;
	if (is_possible(speed, ratio))
		speed->ratio = ratio;
	if (recent->ticks >= RECENT_LENGTH * speed->noise)
		make_steady(speed, ticks);
}

double speed_own_cycles(const struct speed *speed, double ratio_before, struct gap gap,
			double own_ticks)
{
	const double by_time = gap.ticks > 0 ? gap.cycles * own_ticks / gap.ticks : 0;

	if (speed->from_marks && gap.cycles >= 0.98 * gap.ticks * fmax(ratio_before, speed->ratio))
		return by_time;
	/* The speed changed, or the counter stopped in idle. If nobody else ran, all are ours. */
	return fmax(by_time, fmin(gap.cycles, own_ticks * speed->fastest));
}
