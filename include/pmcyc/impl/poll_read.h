/* SPDX-License-Identifier: MIT */
/*
 * Reads the figures of a poll loop and its queues. The loop's thread may be changing them
 * meanwhile, so each word is read only once.
 */
#ifndef PMCYC_IMPL_POLL_READ_H
#define PMCYC_IMPL_POLL_READ_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../histogram.h"
#include "poll_state.h"
#include "shared_words.h"

PMCYC_API_ struct pmcyc_poll_loop_summary
pmcyc_poll_loop_summarise(const struct pmcyc_poll_loop *loop)
{
	struct pmcyc_poll_loop_summary s;

	/*
	 * The writer may have been preempted, or may have died, while it was updating the list of
	 * gaps. If no try gets a consistent copy, the summary has no gaps.
	 */
	for (int tries = 0; tries < 1000; tries++) {
		const uint64_t version = __atomic_load_n(&loop->version_, __ATOMIC_ACQUIRE);

		pmcyc_copy_words_(&s, &loop->summary_, sizeof(s));
		pmcyc_order_();
		if (!(version & 1) && version == pmcyc_load_(&loop->version_) &&
		    s.gap_count <= PMCYC_POLL_GAPS)
			return s;
	}
	s.gap_count = 0;
	return s;
}

PMCYC_API_ void pmcyc_poll_queue_copy(struct pmcyc_poll_queue *copy,
				      const struct pmcyc_poll_queue *queue)
{
	memset(copy, 0, offsetof(struct pmcyc_poll_queue, counts_));
	pmcyc_copy_words_(&copy->counts_, &queue->counts_, sizeof(copy->counts_));
}

/* How much a word of the queue has grown since the copy. */
static inline uint64_t pmcyc_poll_growth_(const struct pmcyc_poll_queue *queue,
					  const struct pmcyc_poll_queue *before,
					  const uint64_t *word)
{
	const size_t index = (size_t)(word - (const uint64_t *)(const void *)&queue->counts_);

	return pmcyc_load_(word) -
	       (before ? ((const uint64_t *)(const void *)&before->counts_)[index] : 0);
}

PMCYC_API_ struct pmcyc_poll_summary
pmcyc_poll_queue_summarise(const struct pmcyc_poll_queue *queue,
			   const struct pmcyc_poll_queue *before)
{
	const struct pmcyc_poll_counts_ *counts = &queue->counts_;
	const uint64_t busy_cycles = pmcyc_poll_growth_(queue, before, &counts->busy_cycles);
	const uint64_t uncharged = pmcyc_poll_growth_(queue, before, &counts->uncharged_packets);
	struct pmcyc_poll_summary s;
	uint64_t bursts = 0;

	memset(&s, 0, sizeof(s));
	s.packets = pmcyc_poll_growth_(queue, before, &counts->more_packets);
	s.empty_cycles = pmcyc_poll_growth_(queue, before, &counts->empty_cycles);
	s.spoiled = pmcyc_poll_growth_(queue, before, &counts->spoiled);
	s.polls = pmcyc_poll_growth_(queue, before, &counts->first_polls);
	for (size_t i = 0; i < PMCYC_POLL_BURSTS_; i++) {
		const uint64_t polls = pmcyc_poll_growth_(queue, before, &counts->bursts[i]);

		bursts += polls;
		s.packets += i * polls;
	}
	for (size_t i = 0; i < PMCYC_POLL_BUCKETS_; i++)
		s.polls += pmcyc_poll_growth_(queue, before, &counts->intervals[i]);
	s.empty_polls = s.polls > bursts ? s.polls - bursts : 0;
	s.cycles = s.empty_cycles + busy_cycles;
	s.empty_share = s.cycles ? (double)s.empty_cycles / (double)s.cycles : 0;
	s.cycles_per_packet =
		s.packets > uncharged ? (double)busy_cycles / (double)(s.packets - uncharged) : 0;
	s.flags = (unsigned int)pmcyc_load_(&counts->flags);
	return s;
}

static inline void pmcyc_hist_record_times_(struct pmcyc_hist *h, uint64_t value, uint64_t times)
{
	if (!times)
		return;
	pmcyc_hist_record(h, value);
	pmcyc_add_(&h->sum_, value * (times - 1));
	pmcyc_add_(&h->buckets_[pmcyc_hist_bucket_(value)], times - 1);
}

PMCYC_API_ void pmcyc_poll_queue_bursts(const struct pmcyc_poll_queue *queue,
					const struct pmcyc_poll_queue *before,
					struct pmcyc_hist *into)
{
	for (size_t i = 0; i < PMCYC_POLL_BURSTS_; i++)
		pmcyc_hist_record_times_(
			into, i, pmcyc_poll_growth_(queue, before, &queue->counts_.bursts[i]));
}

PMCYC_API_ void pmcyc_poll_queue_intervals(const struct pmcyc_poll_queue *queue,
					   const struct pmcyc_poll_queue *before, double scale,
					   struct pmcyc_hist *into)
{
	for (size_t i = 0; i < PMCYC_POLL_BUCKETS_; i++) {
		/*
		 * The middle of the bucket. Each row of 64 buckets covers a power of two. The first
		 * row begins at 2 cycles, and the last row wraps around to 1.
		 */
		const double cycles = (double)(UINT64_C(1) << (i / 64 + 1) % 64) *
				      (1 + ((double)(i % 64) + 0.5) / 64);
		const double value = cycles * scale + 0.5;

		pmcyc_hist_record_times_(
			into, value > 0 && value < 1e19 ? (uint64_t)value : UINT64_MAX,
			pmcyc_poll_growth_(queue, before, &queue->counts_.intervals[i]));
	}
}

PMCYC_API_ const char *pmcyc_poll_gap_cause(const struct pmcyc_poll_gap *gap)
{
	return pmcyc_cause_name((enum pmcyc_cause)(gap->cause % PMCYC_CAUSES));
}

static inline void pmcyc_poll_queue_print_(const struct pmcyc_poll_queue *queue,
					   struct pmcyc_hist *h, FILE *out)
{
	const struct pmcyc_poll_summary s = pmcyc_poll_queue_summarise(queue, NULL);

	fprintf(out,
		"queue %.0f: %.0f polls, %.0f packets; %.1f%% of cycles in empty polls; %.1f cycles a packet%s\n",
		(double)queue->id_, (double)s.polls, (double)s.packets, 100 * s.empty_share,
		s.cycles_per_packet, s.flags ? " (estimated from time)" : "");
	pmcyc_hist_init(h);
	pmcyc_poll_queue_bursts(queue, NULL, h);
	fprintf(out, "  bursts: mean %.1f, largest %.0f\n", pmcyc_hist_mean(h),
		(double)pmcyc_hist_max(h));
	pmcyc_hist_init(h);
	pmcyc_poll_queue_intervals(queue, NULL, 1, h);
	fprintf(out, "  cycles between polls: median %.0f, p99 %.0f, longest %.0f\n",
		(double)pmcyc_hist_percentile(h, 50), (double)pmcyc_hist_percentile(h, 99),
		(double)pmcyc_hist_max(h));
}

PMCYC_API_ int pmcyc_poll_loop_print(const struct pmcyc_poll_loop *loop, FILE *out)
{
	const struct pmcyc_poll_loop_summary s = pmcyc_poll_loop_summarise(loop);
	struct pmcyc_hist *h = (struct pmcyc_hist *)malloc(sizeof(*h));

	if (!h)
		return -ENOMEM;
	for (const struct pmcyc_poll_queue *queue =
		     __atomic_load_n(&loop->queues_, __ATOMIC_ACQUIRE);
	     queue; queue = __atomic_load_n(&queue->next_, __ATOMIC_ACQUIRE))
		pmcyc_poll_queue_print_(queue, h, out);
	free(h);
	for (const struct pmcyc_poll_gap *gap = s.gaps; gap < s.gaps + s.gap_count; gap++)
		fprintf(out,
			"gap of %.1f us at %.6f s: %s%s%.15s, after %.0f packets of queue %.0f\n",
			(double)gap->ns / 1e3, (double)gap->start_ns / 1e9,
			pmcyc_poll_gap_cause(gap), *gap->name ? " " : "", gap->name,
			(double)gap->packets, (double)gap->queue);
	return ferror(out) ? -EIO : 0;
}

/* The queue's figures, less its spoiled polls, which this meter leaves out of every figure. */
PMCYC_API_ struct pmcyc_poll_summary pmcyc_poll_summarise(const struct pmcyc_poll *meter)
{
	struct pmcyc_poll_summary s = pmcyc_poll_queue_summarise(&meter->queue_, NULL);
	const uint64_t busy_polls = pmcyc_hist_count(&meter->bursts);

	s.empty_polls = s.polls > s.spoiled + busy_polls ? s.polls - s.spoiled - busy_polls : 0;
	s.polls = s.empty_polls + busy_polls;
	s.packets = pmcyc_load_(&meter->bursts.sum_);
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
