/* SPDX-License-Identifier: MIT */
/*
 * Samples the cycle count at the moments when the timer changes. The code is inline so that the
 * reads are inlined too, which keeps the brackets narrow. The reads are passed as function pointers
 * so that tests can supply a timer that misbehaves. Every wait has a limit on its number of reads,
 * so a stuck timer cannot hang it.
 */
#ifndef SAMPLER_H
#define SAMPLER_H

#include <pmcyc.h>

#include "lib/calibration/fit.h"

#define SAMPLER_MAX_READS (1 << 20)

struct counters {
	uint64_t (*cycles)(void *context);
	uint64_t (*ticks)(void *context);
	/*
	 * The result changes whenever the cycle count has missed some time, as it does when a
	 * thread's count stops for a context switch.
	 */
	uint64_t (*switches)(void *context);
	void (*delay)(uint64_t rounds, uint64_t odd); /* sampler_delay(), except in a simulation */
	void *context;
};

struct plan {
	uint64_t ticks; /* how long to sample */
	uint64_t step; /* the timer's step, in ticks */
	uint64_t step_cycles; /* an upper bound on that step, in cycles */
	size_t samples; /* the most samples to take; up to FIT_MAX_SAMPLES */
};

struct trace {
	struct sample samples[FIT_MAX_SAMPLES];
	size_t count;
	uint32_t misreads; /* times that the timer went backwards */
	bool stuck;
};

/* Spends about 2 * rounds + odd instructions. */
PMCYC_INLINE_ void sampler_delay(uint64_t rounds, uint64_t odd)
{
#if PMCYC_HAVE_COUNTER
	__asm__ __volatile__("cbz %1, 1f\n\tnop\n1:\tsubs %0, %0, #1\n\tb.hs 1b"
			     : "+r"(rounds)
			     : "r"(odd)
			     : "cc");
#else
	for (rounds += odd; rounds; rounds--)
		__asm__ __volatile__("");
#endif
}

/*
 * Waits for the timer's next change, and reads the cycles just before and just after it. Those two
 * reads are the sample's bracket. Returns whether the timer moved forward.
 */
PMCYC_INLINE_ bool sampler_catch_edge(const struct counters from, uint64_t step_cycles,
				      struct trace *trace, struct sample *sample)
{
	uint64_t latest = from.cycles(from.context), before, now;
	const uint64_t old = from.ticks(from.context);
	uint32_t reads = SAMPLER_MAX_READS;

	do {
		before = latest;
		latest = from.cycles(from.context);
		now = from.ticks(from.context);
	} while (now == old && --reads);
	sample->after = from.cycles(from.context);
	/*
	 * The timer changed after its second-to-last read, and at most one step before its last
	 * read. Use the later of those two bounds.
	 */
	sample->before = latest - before > step_cycles ? latest - step_cycles : before;
	sample->ticks = now;

	trace->stuck = !reads;
	if (now < old || from.ticks(from.context) < now) {
		trace->misreads++;
		return false;
	}
	return reads;
}

/*
 * Waits until "ticks" have passed, and then for a short random time, so that the samples fall at
 * every phase of a tick.
 */
PMCYC_INLINE_ void sampler_pause(const struct counters from, struct trace *trace, uint64_t since,
				 uint64_t ticks, uint32_t *random)
{
	uint64_t last = since;

	for (uint32_t reads = 0; reads < SAMPLER_MAX_READS && last - since < ticks; reads++) {
		const uint64_t previous = last;

		/*
		 * Read the timer only now and then. Under a hypervisor or an emulator, CPUs may
		 * have to queue for it.
		 */
		from.delay(511, 0);
		last = from.ticks(from.context);
		trace->misreads += last < previous;
	}
	*random = *random * 1664525U + 1013904223U;
	from.delay(*random >> 26, *random >> 25 & 1);
}

/*
 * Samples for the planned time. If the thread often lost its CPU and so has too few samples, it
 * continues for up to ten times as long. Returns false if it stopped early because switches()
 * reported that the cycle count had missed some time.
 */
PMCYC_INLINE_ bool sampler_run(const struct counters from, const struct plan plan,
			       struct trace *trace)
{
	const uint64_t spacing = plan.ticks / plan.samples, switches = from.switches(from.context);
	const uint64_t room = plan.ticks / (spacing + 2 * plan.step + 1);
	const size_t enough = (room < plan.samples ? (size_t)room : plan.samples) / 2;
	uint64_t spent = 0;
	uint32_t random = 1;

	trace->count = trace->misreads = 0;
	trace->stuck = false;
	for (size_t tries = 0; tries < 4 * plan.samples && !trace->stuck; tries++) {
		struct sample *sample = &trace->samples[trace->count];

		if (!sampler_catch_edge(from, plan.step_cycles, trace, sample))
			continue;
		if (from.switches(from.context) != switches)
			return false;
		/*
		 * Limit what one gap adds to the time spent, so that a jump of the timer cannot end
		 * the run.
		 */
		if (trace->count++ && sample->ticks > sample[-1].ticks) {
			const uint64_t gap = sample->ticks - sample[-1].ticks;

			spent += gap < plan.ticks / 4 ? gap : plan.ticks / 4;
		}
		if (trace->count == plan.samples || spent > 10 * plan.ticks ||
		    (spent >= plan.ticks && trace->count >= enough))
			break;
		sampler_pause(from, trace, sample->ticks, spacing, &random);
	}
	return true;
}

#endif
