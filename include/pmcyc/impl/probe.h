/* SPDX-License-Identifier: MIT */
/*
 * Measuring the core's speed in a few microseconds, by timing additions
 * that each depend on the last. It is for sources whose spans cannot teach the
 * rate: those with no counter, and those whose counter misses some of the time.
 * Every wait is bounded by a count of reads too, in case the timer is broken.
 */
#ifndef PMCYC_IMPL_PROBE_H
#define PMCYC_IMPL_PROBE_H

#define PMCYC_MAX_READS_ (1 << 20)

/* A probe lasts this many times the timer's error, within these limits. */
#define PMCYC_PROBE_LENGTH_ 200
#define PMCYC_SHORTEST_PROBE_NS_ 4000
#define PMCYC_LONGEST_PROBE_NS_ 32000

/* Probes are at least this far apart, and this many times their length. */
#define PMCYC_PROBE_GAP_NS_ 500000
#define PMCYC_PROBE_GAP_TIMES_ 50

/* Returns the first value of the timer that is at least "ticks" after "from". */
PMCYC_INLINE_ uint64_t pmcyc_wait_ticks_(const struct pmcyc_clock *c, uint64_t from, uint64_t ticks)
{
	uint64_t now = from;

	for (int reads = 0; reads < PMCYC_MAX_READS_ && now - from < ticks; reads++) {
		pmcyc_barrier_();
		now = pmcyc_source_ticks_(c);
	}
	return now;
}

#if defined(__x86_64__) || defined(__i386__)
#define PMCYC_ADD_ "add %1, %0\n"
#else
#define PMCYC_ADD_ "add %0, %0, %1\n"
#endif

/* Not .rept: the compiler must see how long it is, to choose its branches. */
#define PMCYC_FOUR_(text) text text text text
#define PMCYC_ADD_32_ PMCYC_FOUR_(PMCYC_FOUR_(PMCYC_ADD_ PMCYC_ADD_))

/* Ticks for rounds of dependent additions: 32 each, or 160. One takes a cycle. */
PMCYC_OUTLINE_ uint64_t pmcyc_time_chain_(const struct pmcyc_clock *c, uint32_t rounds, int longer)
{
	unsigned long sum = 0, addend = 1;
	uint64_t start;

	pmcyc_barrier_();
	start = pmcyc_source_ticks_(c);
	pmcyc_barrier_();
	if (longer) {
		for (uint32_t i = 0; i < rounds; i++)
			__asm__ __volatile__(PMCYC_ADD_32_ PMCYC_FOUR_(PMCYC_ADD_32_)
					     : "+r"(sum), "+r"(addend));
	} else {
		for (uint32_t i = 0; i < rounds; i++)
			__asm__ __volatile__(PMCYC_ADD_32_ : "+r"(sum), "+r"(addend));
	}
	pmcyc_barrier_();
	return pmcyc_source_ticks_(c) - start;
}

static inline double pmcyc_probe_ticks_(const struct pmcyc_clock *c)
{
	const double ticks = PMCYC_PROBE_LENGTH_ * pmcyc_timer_error_(c);
	const double least = PMCYC_SHORTEST_PROBE_NS_ / c->ns_per_tick;
	const double most = PMCYC_LONGEST_PROBE_NS_ / c->ns_per_tick;

	return ticks < least ? least : ticks > most ? most : ticks;
}

/* The ticks that must pass between two probes. */
static inline uint64_t pmcyc_probe_gap_(const struct pmcyc_clock *c)
{
	const double ticks = PMCYC_PROBE_GAP_TIMES_ * pmcyc_probe_ticks_(c);
	const double least = PMCYC_PROBE_GAP_NS_ / c->ns_per_tick;

	return (uint64_t)(ticks < least ? least : ticks);
}

/*
 * Cycles per tick, or 0. "guess" sets the length. The cost of the reads cancels
 * between a short chain and a long one. The timer is read inside the counter, so
 * that it does not see a system call or an exit to the host.
 */
PMCYC_OUTLINE_ double pmcyc_probe_once_(struct pmcyc_clock *c, double guess)
{
	const uint32_t rounds = (uint32_t)(pmcyc_probe_ticks_(c) * guess / c->round_cycles) + 1;
	uint64_t cycles[3], ticks[3];
	uint32_t readings = 3;
	double counted;

	/* Not unrolled, so that the same instructions lie between the readings. */
	__asm__("" : "+r"(readings));
	for (uint32_t i = 0; i < readings; i++) {
		ticks[i] = pmcyc_time_chain_(c, 1 + i / 2 * rounds, 1);
		cycles[i] = pmcyc_source_cycles_(c);
	}
	/* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): there are three */
	if (ticks[2] <= ticks[1])
		return 0;
	if (cycles[0] == PMCYC_NO_CYCLES_ || cycles[2] == PMCYC_NO_CYCLES_)
		return (double)rounds * c->round_cycles / (double)(ticks[2] - ticks[1]);
	counted = (double)(int64_t)(cycles[2] - 2 * cycles[1] + cycles[0]);
	/* For when the counter is lost. A loop adds a few cycles to a round; more is an interrupt. */
	if (pmcyc_distance_(counted / rounds, 165) <= 7)
		c->round_cycles = (float)(counted / rounds);
	return counted / (double)(ticks[2] - ticks[1]);
}

/* Keeps the rate unless two probes of three say that it has changed. Returns whether it has. */
PMCYC_OUTLINE_ int pmcyc_probe_(struct pmcyc_clock *c)
{
	const double old = c->cycles_per_tick;
	const double error =
		2 * PMCYC_WANDER_ + 1.5 * pmcyc_timer_error_(c) / pmcyc_probe_ticks_(c);
	double ratios[3], ratio = pmcyc_probe_once_(c, old);

	/* A slow system call that is counted can make one probe agree with the old rate. */
	if (pmcyc_distance_(ratio / old, 1) > error ||
	    (c->source == PMCYC_SOURCE_PERF_SYSCALL && !c->misses_time)) {
		const double guess = ratio > old / 8 && ratio < old * 8 ? ratio : old;

		ratios[0] = ratio;
		ratios[1] = pmcyc_probe_once_(c, guess);
		ratios[2] = pmcyc_probe_once_(c, guess);
		pmcyc_sort_(ratios, 3);
		ratio = ratios[1];
	}
	c->probed_at = pmcyc_source_ticks_(c);
	c->page->probe_due = c->probed_at + c->probe_gap;
	if (pmcyc_distance_(ratio / old, 1) <= error || ratio < old / PMCYC_MAX_SPEEDUP_ ||
	    ratio > old * PMCYC_MAX_SPEEDUP_)
		return 0;
	c->tolerance = 2 * error;
	pmcyc_set_rate_(c, ratio, c->probed_at);
	return 1;
}

#endif
