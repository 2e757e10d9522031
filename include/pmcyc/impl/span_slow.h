/* SPDX-License-Identifier: MIT */
/* The end of a span that could not take the inline path. */
#ifndef PMCYC_IMPL_SPAN_SLOW_H
#define PMCYC_IMPL_SPAN_SLOW_H

/*
 * Returns pmcyc_switch_flags_(), with the overhead up to date. In this order, a switch
 * that changes the overhead after the span's end is flagged.
 */
PMCYC_INLINE_ unsigned int pmcyc_check_overhead_and_switches_(struct pmcyc_clock *c, uint64_t epoch,
							      uint64_t now, struct pmcyc_site_ site)
{
	if (!c->counts)
		pmcyc_probe_if_due_(c, now);
	pmcyc_select_overhead_(c, site);
	if (c->check_overhead || (PMCYC_HAVE_COUNTER && c->source == PMCYC_SOURCE_PERF_SYSCALL))
		pmcyc_follow_overhead_(c, site);
	pmcyc_vary_system_calls_(c);
	return pmcyc_switch_flags_(c, epoch);
}

/*
 * A thread's counter pauses at each switch, so with perf the rate is often in doubt.
 * Returns whether it holds over a few more readings, just after the span.
 */
static inline int pmcyc_rate_holds_after_(struct pmcyc_clock *c, struct pmcyc_reading_ last)
{
	for (int reads = 0; reads < 32 && c->source == PMCYC_SOURCE_PERF && !c->trapped; reads++) {
		const struct pmcyc_reading_ now = pmcyc_read_now_(c);
		const double cycles = (double)(int64_t)(now.cycles - last.cycles);

		if (cycles >= PMCYC_SHORTEST_STRETCH_ * c->slack)
			return pmcyc_distance_(cycles, (double)(now.ticks - last.ticks) *
							       c->cycles_per_tick) <= c->slack;
	}
	return 0;
}

/* "cycles" and "ticks" are raw differences, up to the reading "last". */
PMCYC_SLOW_PATH_ struct pmcyc_span pmcyc_finish_(struct pmcyc_clock *c, uint64_t epoch,
						 struct pmcyc_reading_ last, uint64_t cycles,
						 uint64_t ticks, struct pmcyc_site_ site)
{
	const struct pmcyc_overhead_ *overhead =
		site.ended_inline ? &c->overhead : &c->slow_overhead;
	const unsigned int corrected = pmcyc_correction_flag_(c, cycles);
	enum pmcyc_rate_state_ state = PMCYC_RATE_IN_DOUBT_;
	struct pmcyc_span span;
	unsigned int flags;

	/* A slow system call can hide that the core is faster, so time an empty span too. */
	if (c->source == PMCYC_SOURCE_PERF_SYSCALL && !pmcyc_rate_held_(c, last))
		c->check_overhead = 1;
	flags = pmcyc_check_overhead_and_switches_(c, epoch, last.ticks, site);
	cycles = pmcyc_cycles_between_(c, epoch, last.cycles - cycles, last.cycles);
	if (flags || cycles == PMCYC_NO_CYCLES_)
		pmcyc_probe_if_due_(c, last.ticks);
	else if (pmcyc_rate_held_(c, last))
		state = PMCYC_RATE_CONFIRMED_;
	else
		state = pmcyc_follow_(c, last, pmcyc_stretch_of_(c, cycles, ticks, overhead));
	if (state == PMCYC_RATE_IN_DOUBT_ && !flags && pmcyc_rate_holds_after_(c, last))
		state = PMCYC_RATE_CONFIRMED_;
	span = pmcyc_make_span_(c, cycles, ticks, overhead, state == PMCYC_RATE_CONFIRMED_);
	span.flags |= flags | (state == PMCYC_RATE_REPLACED_ ? PMCYC_RATE_CHANGED : 0);
	if (!(span.flags & PMCYC_ESTIMATED))
		span.flags |= pmcyc_noise_flag_(c, span.cycles) | (flags ? 0 : corrected);
	return span;
}

PMCYC_SLOW_PATH_ struct pmcyc_count pmcyc_finish_cycles_(struct pmcyc_clock *c, uint64_t epoch,
							 struct pmcyc_reading_ last,
							 uint64_t cycles, uint64_t ticks,
							 struct pmcyc_site_ site)
{
	const unsigned int corrected = pmcyc_correction_flag_(c, cycles);
	struct pmcyc_count count = { 0,
				     pmcyc_check_overhead_and_switches_(c, epoch, last.ticks, site),
				     0 };
	const struct pmcyc_overhead_ *overhead =
		site.ended_inline ? &c->overhead : &c->slow_overhead;

	cycles = pmcyc_cycles_between_(c, epoch, last.cycles - cycles, last.cycles);
	if (cycles != PMCYC_NO_CYCLES_) {
		count.cycles = pmcyc_less_overhead_(cycles, overhead->counted);
		count.flags |= pmcyc_noise_flag_(c, count.cycles) | (count.flags ? 0 : corrected);
		if (!pmcyc_timer_read_lately_(c, last.cycles))
			pmcyc_follow_untimed_(c, last.cycles);
	} else if (c->counts) {
		/* There is no time to scale, so the sample is lost: see that it is discarded. */
		count.flags |= PMCYC_ESTIMATED | PMCYC_PREEMPTED;
	} else {
		count.cycles = pmcyc_make_span_(c, cycles, ticks, overhead, 0).cycles;
		count.flags |= PMCYC_ESTIMATED;
	}
	return count;
}

PMCYC_SLOW_PATH_ struct pmcyc_count pmcyc_cycles_slowly_(struct pmcyc_clock *c)
{
	struct pmcyc_count count = { 0, 0, 0 };

	if (c->counts)
		pmcyc_prepare_(c);
	count.cycles = pmcyc_source_cycles_(c);
	count.flags = c->count_flags;
	c->gave_count = 1;
	if (count.cycles == PMCYC_NO_CYCLES_) {
		count.cycles = pmcyc_estimate_(c, pmcyc_source_ticks_(c));
		count.flags = PMCYC_ESTIMATED;
	}
	return count;
}

#endif
