/* SPDX-License-Identifier: MIT */
/* The usual path of a span: the module, no context switch, and an unchanged rate. */
#ifndef PMCYC_IMPL_SPAN_INLINE_H
#define PMCYC_IMPL_SPAN_INLINE_H

/* The inline tests work in cycles with this many bits after the point. */
#define PMCYC_AGREE_SHIFT_ 24

/* How far the cycles are above what the ticks stand for. It may wrap: only differences matter. */
PMCYC_INLINE_ uint64_t pmcyc_excess_(const struct pmcyc_clock *c, uint64_t cycles, uint64_t ticks)
{
	return (cycles << PMCYC_AGREE_SHIFT_) + ticks * c->agree_scale;
}

/* Whether a span's cycles are within c->slack of its ticks, as pmcyc_make_span_() would find. */
PMCYC_INLINE_ int pmcyc_agrees_(const struct pmcyc_clock *c, uint64_t cycles, uint64_t ticks)
{
	return pmcyc_excess_(c, cycles, ticks) + c->agree_bias <= c->agree_window;
}

/* Whether the rate has held from the kept reading to this one. */
PMCYC_INLINE_ int pmcyc_rate_held_(const struct pmcyc_clock *c, struct pmcyc_reading_ now)
{
	return pmcyc_excess_(c, now.cycles, now.ticks) + c->kept_bias < c->kept_window;
}

/* Cycles-only spans and polls let this many cycles pass between reads of the timer. */
#define PMCYC_UNTIMED_CYCLES_ 65536U

/* Whether code that reads only cycles, and has just read these, may leave the timer alone. */
PMCYC_INLINE_ int pmcyc_timer_read_lately_(const struct pmcyc_clock *c, uint64_t cycles)
{
	return c->untimed_until - cycles <= PMCYC_UNTIMED_CYCLES_;
}

PMCYC_HOT_ struct pmcyc_mark pmcyc_begin(struct pmcyc_clock *c)
{
	return pmcyc_read_start_(c, 1);
}

PMCYC_HOT_ struct pmcyc_span pmcyc_end(struct pmcyc_clock *c, struct pmcyc_mark mark)
{
	struct pmcyc_reading_ last;
	const enum pmcyc_ending_ ending = pmcyc_read_end_(c, mark.epoch_, 1, &last);
	const uint64_t cycles = last.cycles - mark.cycles_, ticks = last.ticks - mark.ticks_;

	if (PMCYC_LIKELY_(ending == PMCYC_ENDED_CLEAN_ && pmcyc_agrees_(c, cycles, ticks) &&
			  pmcyc_rate_held_(c, last) && cycles >= c->overhead.counted)) {
		const uint64_t net = cycles - c->overhead.counted;
		const struct pmcyc_span span = { net, (double)(int64_t)net * c->ns_per_cycle, 0,
						 0 };

		return span;
	}
	return pmcyc_finish_(c, mark.epoch_, last, cycles, ticks,
			     ending != PMCYC_ENDED_OUT_OF_LINE_);
}

PMCYC_HOT_ struct pmcyc_mark pmcyc_begin_cycles(struct pmcyc_clock *c)
{
	return pmcyc_read_start_(c, 0);
}

PMCYC_HOT_ struct pmcyc_count pmcyc_end_cycles(struct pmcyc_clock *c, struct pmcyc_mark mark)
{
	struct pmcyc_reading_ last;
	const enum pmcyc_ending_ ending = pmcyc_read_end_(c, mark.epoch_, 0, &last);
	const struct pmcyc_count count = { last.cycles - mark.cycles_ - c->overhead.counted, 0, 0 };

	if (PMCYC_LIKELY_(ending == PMCYC_ENDED_CLEAN_ && (int64_t)count.cycles >= 0 &&
			  pmcyc_timer_read_lately_(c, last.cycles)))
		return count;
	return pmcyc_finish_cycles_(c, mark.epoch_, mark.cycles_, last, last.ticks - mark.ticks_,
				    ending != PMCYC_ENDED_OUT_OF_LINE_);
}

PMCYC_HOT_ struct pmcyc_count pmcyc_cycles(struct pmcyc_clock *c)
{
#if PMCYC_HAVE_COUNTER
	struct pmcyc_count count = { 0, 0, 0 };

	if (*pmcyc_rseq_word_(c) == c->inline_rseq_value) {
		count.cycles = pmcyc_read();
		return count;
	}
	if (pmcyc_perf_try_(c, &count.cycles))
		return count;
#endif
	return pmcyc_cycles_slowly_(c);
}

#endif
