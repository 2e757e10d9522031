/* SPDX-License-Identifier: MIT */
/* The usual path of a poll: the module, and no context switch. */
#ifndef PMCYC_IMPL_POLL_INLINE_H
#define PMCYC_IMPL_POLL_INLINE_H

PMCYC_SLOW_PATH_ void pmcyc_poll_follow_(struct pmcyc_poll *meter);
PMCYC_SLOW_PATH_ void pmcyc_poll_record_slowly_(struct pmcyc_poll *meter, uint64_t packets);

PMCYC_INLINE_ void pmcyc_poll_charge_(struct pmcyc_poll *meter, uint64_t packets, uint64_t cycles)
{
	if (packets) {
		pmcyc_add_(&meter->busy_cycles_, cycles);
		pmcyc_hist_record(&meter->bursts, packets);
	} else {
		pmcyc_add_(&meter->empty_cycles_, cycles);
		pmcyc_add_(&meter->empty_polls_, 1);
	}
}

PMCYC_HOT_ void pmcyc_poll_record(struct pmcyc_poll *meter, uint64_t packets)
{
#if PMCYC_HAVE_COUNTER
	const struct pmcyc_clock *c = meter->clock_;
	const volatile uint64_t *word = pmcyc_rseq_word_(c);
	const uint64_t expected = c->inline_rseq_value, last = meter->last_.cycles_;

	if (PMCYC_LIKELY_(*word == expected && c->epoch == meter->last_.epoch_)) {
		const uint64_t now = pmcyc_read();

		if (PMCYC_LIKELY_(*word == expected && now > last)) {
			meter->last_.cycles_ = now;
			pmcyc_poll_charge_(meter, packets, now - last);
			if (!PMCYC_LIKELY_(pmcyc_timer_read_lately_(c, now)))
				pmcyc_poll_follow_(meter);
			return;
		}
	}
#endif
	pmcyc_poll_record_slowly_(meter, packets);
}

#endif
