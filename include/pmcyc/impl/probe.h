/* SPDX-License-Identifier: MIT */
/*
 * Measuring the core's speed directly, by keeping it busy with a chain of additions that each
 * wait for the one before. With a counter, the chain is only the load, and its cycles are
 * counted. With none, each addition is taken to be one cycle.
 */
#ifndef PMCYC_IMPL_PROBE_H
#define PMCYC_IMPL_PROBE_H

#include "result.h"
#include "timer.h"

/*
 * With this many additions in a round, the loop's own instructions add 0.26% on a core that cannot
 * run them in parallel with the additions.
 */
#define PMCYC_ADDITIONS_PER_ROUND_ 384

/*
 * The error of a try, in multiples of the timer's error: once for the readings at its ends, and
 * half as much again for the cost of its reads.
 */
#define PMCYC_TRY_ERRORS_ 1.5

/*
 * A probe makes several tries, because a few could all have been slowed by the same amount. If no
 * two agree after the maximum, the core is being disturbed all the time.
 */
#define PMCYC_FEWEST_TRIES_ 4
#define PMCYC_MOST_TRIES_ 8

/*
 * The length of each try is chosen from the results so far. A disturbed try must not make the next
 * one too long or too short by more than this factor.
 */
#define PMCYC_WIDEST_GUESS_ 8

/* Undisturbed reads of a counter differ by up to this share of their time. */
#define PMCYC_READS_VARY_ (1.0 / 16)

/* The loop is in assembler where it can be, as an unoptimised build would lengthen the chain. */
#if PMCYC_HAVE_COUNTER
#define PMCYC_CHAIN_ "1:\n.rept %c2\nadd %0, %0, %1\n.endr\ncbnz %0, 1b"
#elif defined(__x86_64__) || defined(__i386__)
#define PMCYC_CHAIN_ "1:\n.rept %c2\nadd %1, %0\n.endr\njnz 1b"
#else
#define PMCYC_CHAIN_ ".rept %c2\nadd %0, %0, %1\n.endr"
#endif

/* This is never inlined, because the compiler does not know how much code ".rept" generates. */
PMCYC_OUTLINE_ void pmcyc_run_chain_(unsigned long rounds)
{
	/*
	 * The sum is also the loop's counter. The addend is in a register, so that no core can fold
	 * the additions together.
	 */
	unsigned long left = rounds * PMCYC_ADDITIONS_PER_ROUND_, minus_one = ~0UL;

	do /* NOLINT(bugprone-infinite-loop): the assembler code counts down */
		__asm__ __volatile__(PMCYC_CHAIN_
				     : "+r"(left), "+r"(minus_one)
				     : "i"(PMCYC_ADDITIONS_PER_ROUND_)
				     : "cc");
	while (left);
}

/* A reading, and the ticks that reading the counter took. */
struct pmcyc_timed_reading_ {
	uint64_t cycles, ticks, took;
};

/*
 * Runs the chain, and then takes a reading. If there is a counter, it is read just as the timer
 * advances, so that the timer's step adds no error.
 */
PMCYC_OUTLINE_ struct pmcyc_timed_reading_ pmcyc_read_after_chain_(struct pmcyc_clock *c,
								   unsigned long rounds)
{
	struct pmcyc_timed_reading_ now;

	pmcyc_barrier_();
	pmcyc_run_chain_(rounds);
	pmcyc_barrier_();
	now.ticks = c->source.has_counter ? pmcyc_next_tick_(1) : pmcyc_source_ticks_(c);
	now.cycles = pmcyc_source_read_(c).cycles;
	now.took = c->source.has_counter ? pmcyc_ticks_ordered() - now.ticks : 0;
	return now;
}

/*
 * A slow system call or an interrupt within one read adds cycles that the timer has not seen.
 * Returns the ticks to add for that, so that such a try is too slow, and never too fast.
 */
static inline uint64_t pmcyc_uneven_reads_(const struct pmcyc_timer_ *timer, uint64_t one,
					   uint64_t other)
{
	const uint64_t least = one < other ? one : other, gap = one + other - 2 * least;

	return (double)gap > 2 * pmcyc_timer_error_(timer) + PMCYC_READS_VARY_ * (double)least ?
		       gap :
		       0;
}

/*
 * Makes one try, which lasts about "length" ticks if the true ratio is near "guess". Returns the
 * cycles per tick, or 0 on failure. A reading can take time in which no cycles are counted, in a
 * system call or an exit to the host. To cancel that time out, the result is computed from the
 * difference between a long chain and a chain of one round.
 */
PMCYC_RARE_ double pmcyc_try_rate_(struct pmcyc_clock *c, double length, double guess)
{
	const unsigned long rounds =
		(unsigned long)(length * guess / PMCYC_ADDITIONS_PER_ROUND_) + 1;
	const struct pmcyc_timed_reading_ start = pmcyc_read_after_chain_(c, 1);
	const struct pmcyc_timed_reading_ middle = pmcyc_read_after_chain_(c, 1);
	const struct pmcyc_timed_reading_ end = pmcyc_read_after_chain_(c, 1 + rounds);
	const int64_t ticks = (int64_t)(end.ticks - 2 * middle.ticks + start.ticks +
					pmcyc_uneven_reads_(&c->timer, start.took, middle.took) +
					pmcyc_uneven_reads_(&c->timer, middle.took, end.took));
	int64_t cycles = (int64_t)(end.cycles - 2 * middle.cycles + start.cycles);

	if (!c->source.has_counter)
		cycles = (int64_t)rounds * PMCYC_ADDITIONS_PER_ROUND_;
	else if ((start.cycles | middle.cycles | end.cycles) & PMCYC_NO_CYCLES_)
		return 0;
	return ticks > 0 && cycles > 0 ? (double)cycles / (double)ticks : 0;
}

/*
 * Makes tries of "length" ticks until another try confirms the fastest one. The resulting ratio is
 * 0 if the counter does not advance. If "quickly" is set and the first try agrees with the known
 * rate, this returns the known rate at once.
 */
PMCYC_RARE_ struct pmcyc_rate_ pmcyc_measure_rate_(struct pmcyc_clock *c, double length,
						   struct pmcyc_rate_ known, int quickly)
{
	const double error = PMCYC_TRY_ERRORS_ * pmcyc_timer_error_(&c->timer) / length;
	const double least = known.ratio / PMCYC_WIDEST_GUESS_;
	const double most = known.ratio * PMCYC_WIDEST_GUESS_;
	float ratios[PMCYC_MOST_TRIES_];
	double guess = known.ratio;
	int count = 0;

	do {
		pmcyc_insert_(ratios, count++, pmcyc_try_rate_(c, length, guess));
		if (quickly && count == 1 &&
		    __builtin_fabs(ratios[0] / known.ratio - 1) <= error + PMCYC_WANDER_)
			return known;
		guess = ratios[0] < least ? least : ratios[0] > most ? most : ratios[0];
	} while (count < PMCYC_FEWEST_TRIES_ ||
		 (count < PMCYC_MOST_TRIES_ && pmcyc_tries_that_agree_(ratios, count, error) == 1));
	return pmcyc_rate_of_tries_(ratios, count, error);
}

#endif
