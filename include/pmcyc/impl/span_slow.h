/* SPDX-License-Identifier: MIT */
/*
 * Finishes a span that could not take the inline path, after its last reading has been taken. The
 * order is fixed: classify the span, compute its result, and only then update the clock.
 */
#ifndef PMCYC_IMPL_SPAN_SLOW_H
#define PMCYC_IMPL_SPAN_SLOW_H

#include "follow.h"

/* The flags for what happened to the thread between a span's two readings. */
static inline unsigned int pmcyc_classify_(struct pmcyc_clock *c, uint64_t epoch,
					   uint64_t interrupts, uint64_t began, uint64_t ended)
{
	if (!c->source.paged) {
		/* pmcyc_begin() ruled out a switch up to the span's start. */
		if (epoch == c->switches.epoch && began > c->reader.clean_at)
			c->reader.clean_at = began;
		pmcyc_catch_up_(c, ended);
	}
	/* Another generation has another page, whose count of interrupts is unrelated. */
	if (interrupts == c->switches.interrupts ||
	    (epoch ^ c->switches.epoch) >> PMCYC_GENERATION_SHIFT_)
		return pmcyc_switch_flags_(c, epoch);
	return pmcyc_switch_flags_(c, epoch) | PMCYC_INTERRUPTED;
}

/* The cycles between two counts, or PMCYC_NO_CYCLES_ if the counts do not belong together. */
static inline uint64_t pmcyc_cycles_between_(const struct pmcyc_clock *c, uint64_t epoch,
					     uint64_t first, uint64_t last)
{
	/*
	 * A per-CPU count is valid only if the thread stayed on that CPU. A per-thread count moves
	 * with the thread, so only the generation must match.
	 */
	const int same_from =
		c->source.counts & PMCYC_COUNTS_CPU ? PMCYC_CPU_SHIFT_ : PMCYC_GENERATION_SHIFT_;

	/* A count that stands still or goes back has been tampered with. */
	if ((c->switches.epoch ^ epoch) >> same_from || last & PMCYC_NO_CYCLES_ || last <= first)
		return PMCYC_NO_CYCLES_;
	return last - first;
}

/* If first.ticks is 0, the timer was not read within the span, and no time is measured for it. */
PMCYC_SLOW_PATH_ struct pmcyc_span pmcyc_finish_(struct pmcyc_clock *c, uint64_t epoch,
						 uint64_t interrupts, struct pmcyc_reading_ first,
						 struct pmcyc_reading_ last)
{
	const unsigned int flags = pmcyc_classify_(c, epoch, interrupts, first.ticks, last.ticks);
	const uint64_t cycles = pmcyc_cycles_between_(c, epoch, first.cycles, last.cycles);
	const uint64_t probed_at = c->speed.probed_at;
	/*
	 * An overhead that unoptimised C code measured is too large for an optimised file's spans.
	 */
	const int too_high = c->source.by_call && c->overhead.optimised < PMCYC_OPTIMISED_;
	struct pmcyc_span span = { 0, 0, PMCYC_ESTIMATED | PMCYC_PREEMPTED, 0 };
	int changed;

	if (first.ticks)
		span = pmcyc_make_span_(c, cycles, last.ticks - first.ticks);
	else if (cycles != PMCYC_NO_CYCLES_)
		span = pmcyc_counted_span_(c, (int64_t)(cycles - c->overhead.counted));
	span.flags |= flags;
	/*
	 * Too much was subtracted, but by less than the time of an empty span. A span that is at
	 * least four times that long is therefore still within 25%.
	 */
	if (too_high && (double)span.cycles < 4 * c->speed.empty_cycles)
		span.flags |= PMCYC_BELOW_NOISE;

	if (!first.ticks)
		last = pmcyc_read_last_(c, 1);
	if (!first.ticks || span.flags & (PMCYC_SPOILED | PMCYC_ESTIMATED))
		first.cycles = PMCYC_READ_FAILED_;
	changed = pmcyc_follow_rate_(c, first, last, 0);
	if (too_high || c->speed.probed_at != probed_at || c->speed.cpu != c->switches.cpu)
		pmcyc_follow_overhead_(c, too_high || (changed && c->source.by_call));
	/* The span was computed at a rate that has proved to be out of date. */
	span.flags |= changed ? PMCYC_RATE_CHANGED : 0;
	return span;
}

PMCYC_SLOW_PATH_ struct pmcyc_count pmcyc_cycles_slowly_(struct pmcyc_clock *c)
{
	struct pmcyc_count count = { 0, 0, 0 };

	if (c->source.counts)
		pmcyc_catch_up_(c, 0);
	count.cycles = pmcyc_source_read_(c).cycles;
	count.flags = c->switches.count_flags;
	if (count.cycles == PMCYC_NO_CYCLES_) {
		count.cycles = pmcyc_estimate_(c, pmcyc_source_ticks_(c));
		count.flags = PMCYC_ESTIMATED;
	}
	return count;
}

PMCYC_API_ struct pmcyc_interrupts pmcyc_interrupts_so_far(struct pmcyc_clock *c)
{
	struct pmcyc_interrupts totals = { 0, 0, -1, 0 };

	/*
	 * After a fork, or if another thread has taken over the clock, this maps the caller's page.
	 */
	pmcyc_catch_up_(c, 0);
	/*
	 * If an interrupt comes while the fields are copied, the count changes and the loop
	 * repeats.
	 */
	while (c->source.thread_page && totals.count != c->source.thread_page->interrupts) {
		totals.count = c->source.thread_page->interrupts;
		totals.handler_cycles = c->source.thread_page->handler_cycles;
		totals.last_irq = c->source.thread_page->last_irq;
	}
	return totals;
}

#endif
