/* SPDX-License-Identifier: MIT */
/* The poll meter's slow path, and its figures. */
#ifndef PMCYC_IMPL_POLL_H
#define PMCYC_IMPL_POLL_H

PMCYC_API_ void pmcyc_poll_init(struct pmcyc_poll *meter, struct pmcyc_clock *c)
{
	memset(meter, 0, sizeof(*meter));
	meter->clock_ = c;
	meter->last_ = pmcyc_begin_cycles(c);
}

/* Keeps pmcyc_hz() up to date. The time of a probe belongs to no poll. */
PMCYC_SLOW_PATH_ void pmcyc_poll_follow_(struct pmcyc_poll *meter)
{
	if (pmcyc_follow_untimed_(meter->clock_, meter->last_.cycles_))
		meter->last_ = pmcyc_begin_cycles(meter->clock_);
}

PMCYC_SLOW_PATH_ void pmcyc_poll_record_slowly_(struct pmcyc_poll *meter, uint64_t packets)
{
	struct pmcyc_clock *c = meter->clock_;
	struct pmcyc_mark *last = &meter->last_;
	const struct pmcyc_reading_ now = pmcyc_read_last_(c, 0);
	const unsigned int flags = pmcyc_switch_flags_(c, last->epoch_);
	uint64_t cycles = pmcyc_cycles_between_(c, last->epoch_, last->cycles_, now.cycles);
	const int probed = !c->counts && pmcyc_probe_if_due_(c, now.ticks);

	if (!c->counts && now.ticks >= last->ticks_)
		cycles = (uint64_t)((double)(now.ticks - last->ticks_) * c->cycles_per_tick + 0.5);
	if (flags || cycles == PMCYC_NO_CYCLES_) {
		pmcyc_add_(&meter->spoiled_, 1);
		*last = pmcyc_begin_cycles(c);
		return;
	}
	pmcyc_poll_charge_(meter, packets, cycles);
	last->cycles_ = now.cycles;
	last->ticks_ = now.ticks;
	if (probed)
		*last = pmcyc_begin_cycles(c);
	else if (c->counts && !pmcyc_timer_read_lately_(c, now.cycles))
		pmcyc_poll_follow_(meter);
}

PMCYC_API_ struct pmcyc_poll_summary pmcyc_poll_summarise(const struct pmcyc_poll *meter)
{
	const uint64_t busy_cycles = pmcyc_load_(&meter->busy_cycles_);
	struct pmcyc_poll_summary s;

	memset(&s, 0, sizeof(s));
	s.empty_polls = pmcyc_load_(&meter->empty_polls_);
	s.empty_cycles = pmcyc_load_(&meter->empty_cycles_);
	s.packets = pmcyc_load_(&meter->bursts.sum_);
	s.polls = s.empty_polls + pmcyc_hist_count(&meter->bursts);
	s.cycles = s.empty_cycles + busy_cycles;
	s.spoiled = pmcyc_load_(&meter->spoiled_);
	s.empty_share = s.cycles ? (double)s.empty_cycles / (double)s.cycles : 0;
	s.cycles_per_packet = s.packets ? (double)busy_cycles / (double)s.packets : 0;
	s.flags = pmcyc_counts(meter->clock_) ? 0 : PMCYC_ESTIMATED;
	return s;
}

PMCYC_API_ int pmcyc_poll_print(const struct pmcyc_poll *meter, FILE *out)
{
	const struct pmcyc_poll_summary s = pmcyc_poll_summarise(meter);
	const uint64_t max = pmcyc_hist_max(&meter->bursts);

	fprintf(out, "polls: %.0f, and %.0f spoiled ones left out\n", (double)s.polls,
		(double)s.spoiled);
	if (s.polls)
		fprintf(out, "empty: %.1f%% of polls, %.1f%% of cycles\n",
			100 * (double)s.empty_polls / (double)s.polls, 100 * s.empty_share);
	if (s.packets)
		fprintf(out, "packets: %.0f, at %.1f cycles each%s\n", (double)s.packets,
			s.cycles_per_packet, s.flags ? " (estimated from time)" : "");
	for (uint64_t from = 1; from && from <= max; from *= 2) {
		const uint64_t to = 2 * from - 1 < max ? 2 * from - 1 : max;
		const uint64_t count = pmcyc_hist_count_below(&meter->bursts, 2 * from) -
				       pmcyc_hist_count_below(&meter->bursts, from);

		fprintf(out, "bursts of %3.0f to %3.0f: %5.1f%%\n", (double)from, (double)to,
			100 * (double)count / (double)(s.polls - s.empty_polls));
	}
	return ferror(out) ? -EIO : 0;
}

#endif
