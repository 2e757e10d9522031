/* SPDX-License-Identifier: MIT */
/* The usual path of a poll: a counter that is read directly, and no context switch. */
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
	const struct pmcyc_clock *c = meter->clock_;
	struct pmcyc_mark now;

	PMCYC_CALL_ROUTINE_(c, PMCYC_READ_PLAIN_, "", now);
	if (PMCYC_LIKELY_(now.cycles_ > meter->last_.cycles_ &&
			  now.epoch_ == meter->last_.epoch_)) {
		const uint64_t cycles = now.cycles_ - meter->last_.cycles_;

		meter->last_.cycles_ = now.cycles_;
		pmcyc_poll_charge_(meter, packets, cycles);
		if (!PMCYC_LIKELY_(pmcyc_timer_read_lately_(c, now.cycles_)))
			pmcyc_poll_follow_(meter);
		return;
	}
	pmcyc_poll_record_slowly_(meter, packets);
}

#endif
