/* SPDX-License-Identifier: MIT */
/*
 * A meter for poll loops, which always show 100% in top: how much of that is
 * work, what a packet costs, and how full the bursts are.
 *
 *	pmcyc_poll_init(&meter, &clock);
 *	for (;;) {
 *		n = receive(packets);
 *		handle(packets, n);
 *		pmcyc_poll_record(&meter, n);
 *	}
 *
 * The clock's thread records. Any thread may summarise or print meanwhile.
 */
#ifndef PMCYC_POLL_H
#define PMCYC_POLL_H

#include <stdio.h>

#include "../pmcyc.h"
#include "histogram.h"

struct pmcyc_poll {
	/* Packets in each poll that had any. It may be read; the rest is private. */
	struct pmcyc_hist bursts;

	struct pmcyc_clock *clock_;
	struct pmcyc_mark last_;
	uint64_t empty_polls_, empty_cycles_, busy_cycles_, spoiled_, reserved_[8];
};

/* Spoiled polls are in no other figure. A quotient with nothing to divide by is 0. */
struct pmcyc_poll_summary {
	uint64_t polls, empty_polls, packets;
	uint64_t cycles, empty_cycles;
	uint64_t spoiled; /* polls that migrated, slept, were preempted or lost the counter */
	double empty_share; /* of the cycles, from 0 to 1 */
	double cycles_per_packet; /* in the polls that had packets */
	unsigned int flags; /* PMCYC_ESTIMATED or 0 */
	unsigned int reserved_[9];
};

/* Starts, or starts anew. Call it just before the loop, from the loop's thread. */
static inline void pmcyc_poll_init(struct pmcyc_poll *meter, struct pmcyc_clock *c)
{
	memset(meter, 0, sizeof(*meter));
	meter->clock_ = c;
	meter->last_ = pmcyc_begin_cycles(c);
}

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

/* Keeps pmcyc_hz() up to date. The time of a probe belongs to no poll. */
PMCYC_OUTLINE_ void pmcyc_poll_follow_(struct pmcyc_poll *meter)
{
	if (pmcyc_follow_untimed_(meter->clock_, meter->last_.cycles_))
		meter->last_ = pmcyc_begin_cycles(meter->clock_);
}

PMCYC_OUTLINE_ void pmcyc_poll_record_slowly_(struct pmcyc_poll *meter, uint64_t packets)
{
	struct pmcyc_clock *c = meter->clock_;
	struct pmcyc_mark *last = &meter->last_;
	const struct pmcyc_reading_ now = pmcyc_read_last_(c, 0);
	const unsigned int flags = pmcyc_since_(c, last->epoch_);
	uint64_t cycles = pmcyc_between_(c, last->epoch_, last->cycles_, now.cycles);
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

/*
 * Ends one pass of the loop, and charges it with all cycles since the last,
 * the meter's own included. With the module, that is one read and no barrier.
 */
PMCYC_INLINE_ void pmcyc_poll_record(struct pmcyc_poll *meter, uint64_t packets)
{
#if PMCYC_HAVE_COUNTER
	const struct pmcyc_clock *c = meter->clock_;
	const volatile uint64_t *word = pmcyc_watched_(c);
	const uint64_t key = c->module_key, last = meter->last_.cycles_;

	if (PMCYC_LIKELY_(*word == key && c->epoch == meter->last_.epoch_)) {
		const uint64_t now = pmcyc_read();

		if (PMCYC_LIKELY_(*word == key && now > last)) {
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

static inline struct pmcyc_poll_summary pmcyc_poll_summarise(const struct pmcyc_poll *meter)
{
	const uint64_t busy_cycles = pmcyc_peek_(&meter->busy_cycles_);
	struct pmcyc_poll_summary s;

	memset(&s, 0, sizeof(s));
	s.empty_polls = pmcyc_peek_(&meter->empty_polls_);
	s.empty_cycles = pmcyc_peek_(&meter->empty_cycles_);
	s.packets = pmcyc_peek_(&meter->bursts.sum_);
	s.polls = s.empty_polls + pmcyc_hist_count(&meter->bursts);
	s.cycles = s.empty_cycles + busy_cycles;
	s.spoiled = pmcyc_peek_(&meter->spoiled_);
	s.empty_share = s.cycles ? (double)s.empty_cycles / (double)s.cycles : 0;
	s.cycles_per_packet = s.packets ? (double)busy_cycles / (double)s.packets : 0;
	s.flags = pmcyc_counts(meter->clock_) ? 0 : PMCYC_ESTIMATED;
	return s;
}

/* The summary and the burst sizes, for people. Returns 0, or -EIO if writing failed. */
static inline int pmcyc_poll_print(const struct pmcyc_poll *meter, FILE *out)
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
