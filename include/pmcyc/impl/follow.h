/* SPDX-License-Identifier: MIT */
/* Keeping a clock's rate up to date, by learn.h where that can be, and else by probe.h. */
#ifndef PMCYC_IMPL_FOLLOW_H
#define PMCYC_IMPL_FOLLOW_H

static inline int pmcyc_needs_probes_(const struct pmcyc_clock *c)
{
	return c->misses_time || !c->counts || !c->has_counter;
}

/* Probes, if this source needs that and the last probe is long enough ago. Returns whether. */
static inline int pmcyc_probe_if_due_(struct pmcyc_clock *c, uint64_t now)
{
	if (!pmcyc_needs_probes_(c) || (int64_t)(now - c->probed_at) < (int64_t)c->probe_gap)
		return 0;
	/* With no counter, the overhead is only a time, and a change of speed changes it. */
	if (pmcyc_probe_(c) && !c->counts)
		pmcyc_forget_overheads_(c);
	c->check_overhead |= c->misses_time;
	return 1;
}

/* Takes a reading from c->epoch, and the span that it ends, as pmcyc_learn_() does. */
static inline enum pmcyc_rate_state_ pmcyc_follow_(struct pmcyc_clock *c, struct pmcyc_reading_ now,
						   struct pmcyc_stretch_ span)
{
	const enum pmcyc_rate_state_ state = pmcyc_learn_(c, now, span);

	if (state == PMCYC_RATE_CONFIRMED_ || !pmcyc_probe_if_due_(c, now.ticks))
		return state;
	pmcyc_keep_(c, now, c->epoch, 1);
	return PMCYC_RATE_CONFIRMED_;
}

/* Follows the rate for such code. Returns whether it probed, which takes some microseconds. */
PMCYC_OUTLINE_ int pmcyc_follow_untimed_(struct pmcyc_clock *c, uint64_t cycles)
{
	const struct pmcyc_stretch_ no_span = { 0, 0, 0 };
	const uint64_t epoch = c->epoch, probed_at = c->probed_at;
	struct pmcyc_reading_ now;

	/* Where each read is slow and not counted, few cycles can be a long time. */
	if (c->trapped || (c->misses_time && c->source == PMCYC_SOURCE_PERF_SYSCALL))
		return pmcyc_probe_if_due_(c, pmcyc_source_ticks_(c));
	c->untimed_until = cycles + PMCYC_UNTIMED_CYCLES_;
	now = pmcyc_read_now_(c);
	if (now.cycles != PMCYC_NO_CYCLES_ && !pmcyc_switch_flags_(c, epoch))
		pmcyc_follow_(c, now, no_span);
	return c->probed_at != probed_at;
}

#endif
