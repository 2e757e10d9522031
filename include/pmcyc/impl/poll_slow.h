/* SPDX-License-Identifier: MIT */
/* A queue's poll that reads the timer too: after a long gap or a switch, once in a while, or with no counter. */
#ifndef PMCYC_IMPL_POLL_SLOW_H
#define PMCYC_IMPL_POLL_SLOW_H

#include <string.h>

#include "../convert.h"
#include "../histogram.h"
#include "follow.h"
#include "poll_state.h"
#include "shared_words.h"

/* A probe of the speed holds a loop with queues up for microseconds, so probes are this far apart. */
#define PMCYC_POLL_PROBE_GAP_NS_ 20e6

/* Where only a system call can tell of a switch, a shorter gap is taken to have none. */
#define PMCYC_POLL_ASK_NS_ 50e3

/* A smaller change of speed is not reported: an estimate of the speed is only that exact. */
#define PMCYC_POLL_SPEED_CHANGE_ 0.02

PMCYC_API_ void pmcyc_poll_loop_init(struct pmcyc_poll_loop *loop, struct pmcyc_clock *c)
{
	memset(loop, 0, sizeof(*loop));
	loop->clock_ = c;
	loop->probe_gap_ = (uint64_t)(PMCYC_POLL_PROBE_GAP_NS_ / c->timer.ns_per_tick);
	loop->summary_.hz = pmcyc_hz(c);
}

PMCYC_API_ void pmcyc_poll_queue_init(struct pmcyc_poll_queue *queue, struct pmcyc_poll_loop *loop,
				      uint64_t id)
{
	memset(queue, 0, sizeof(*queue));
	queue->loop_ = loop;
	queue->epoch_ = PMCYC_NO_EPOCH_;
	queue->id_ = id;
	for (struct pmcyc_poll_queue **end = &loop->queues_;; end = &(*end)->next_) {
		if (!*end) {
			__atomic_store_n(end, queue, __ATOMIC_RELEASE);
			return;
		}
	}
}

static inline void pmcyc_poll_leave_out_(const struct pmcyc_poll_loop *loop, uint64_t spoiled)
{
	pmcyc_add_(&loop->charged_->counts_.spoiled, spoiled);
	pmcyc_add_(&loop->charged_->counts_.uncharged_packets, loop->charged_packets_);
}

PMCYC_API_ void pmcyc_poll_queue_resume(struct pmcyc_poll_queue *queue)
{
	queue->epoch_ = PMCYC_NO_EPOCH_;
}

PMCYC_API_ void pmcyc_poll_loop_resume(struct pmcyc_poll_loop *loop)
{
	if (loop->charged_)
		pmcyc_poll_leave_out_(loop, 0);
	loop->charged_ = NULL;
	loop->usual_gap_ = 0;
	for (struct pmcyc_poll_queue *queue = loop->queues_; queue; queue = queue->next_)
		queue->epoch_ = PMCYC_NO_EPOCH_;
}

/* The gap has just ended, and is longer than the shortest that is kept. */
static inline void pmcyc_poll_keep_gap_(struct pmcyc_poll_loop *loop, struct pmcyc_span span)
{
	struct pmcyc_poll_loop_summary *s = &loop->summary_;
	size_t place = s->gap_count < PMCYC_POLL_GAPS ? (size_t)s->gap_count : PMCYC_POLL_GAPS - 1;
	struct pmcyc_poll_gap gap = { 0, (uint64_t)span.ns, 0, 0, span.flags, { 0, 0, 0 } };

	gap.start_ns = pmcyc_now_ns(loop->clock_) - gap.ns;
	gap.queue = loop->charged_->id_;
	gap.packets = loop->charged_packets_;
	pmcyc_add_(&loop->version_, 1);
	pmcyc_order_();
	pmcyc_store_(&s->gap_count, place + 1);
	for (; place && s->gaps[place - 1].ns < gap.ns; place--)
		pmcyc_copy_words_(&s->gaps[place], &s->gaps[place - 1], sizeof(gap));
	pmcyc_copy_words_(&s->gaps[place], &gap, sizeof(gap));
	__atomic_store_n(&loop->version_, loop->version_ + 1, __ATOMIC_RELEASE);
}

/* What a gap must exceed to be kept. The margin keeps equal ones on the usual path. */
static inline double pmcyc_poll_long_ns_(const struct pmcyc_poll_loop *loop)
{
	return 1.01 * (double)loop->summary_.gaps[PMCYC_POLL_GAPS - 1].ns + 1;
}

/* The gap that ends now. After a switch, its cycles are those of its time. */
static inline struct pmcyc_span pmcyc_poll_gap_(const struct pmcyc_poll_loop *loop,
						struct pmcyc_reading_ now, unsigned int flags)
{
	const struct pmcyc_clock *c = loop->clock_;
	/* The last poll read no timer, but was at most 65,536 cycles after one that did. */
	const double before = (double)(loop->last_ - loop->timed_.cycles);
	const double timed =
		(double)(int64_t)(now.ticks - loop->timed_.ticks) * c->speed.rate.ratio - before;
	const double counted = (double)(int64_t)(now.cycles - loop->last_);
	struct pmcyc_span gap = { timed > 0 ? (uint64_t)(timed + 0.5) : 0,
				  timed > 0 ? timed * c->speed.ns_per_cycle : 0, flags, 0 };

	if (flags || !loop->counted_)
		return gap;
	gap.cycles = counted > 0 ? (uint64_t)counted : 0;
	if (__builtin_fabs(counted - timed) <=
	    c->speed.slack + PMCYC_POLL_SPEED_CHANGE_ * (before + counted))
		gap.ns = counted * c->speed.ns_per_cycle;
	else
		gap.flags = PMCYC_RATE_CHANGED;
	/* Of a short gap, the disagreement is more likely from before it: share it out. */
	if (gap.flags && counted < before)
		gap.ns = counted * (timed + before) / (counted + before) * c->speed.ns_per_cycle;
	return gap;
}

/* Charges the last poll. Returns the gap's cycles. */
static inline uint64_t pmcyc_poll_end_(struct pmcyc_poll_loop *loop, struct pmcyc_reading_ now,
				       unsigned int flags)
{
	const struct pmcyc_span gap = pmcyc_poll_gap_(loop, now, flags);
	const double ns =
		(double)(int64_t)(now.ticks - loop->timed_.ticks) * loop->clock_->timer.ns_per_tick;
	const double kept_ns = flags ? ns - gap.ns : ns;
	struct pmcyc_poll_loop_summary *s = &loop->summary_;

	if (gap.ns > pmcyc_poll_long_ns_(loop))
		pmcyc_poll_keep_gap_(loop, gap);
	if (flags) {
		pmcyc_poll_leave_out_(loop, 1);
		pmcyc_add_(&s->switched_ns, (uint64_t)gap.ns);
	} else {
		pmcyc_poll_charge_(loop, gap.cycles);
	}
	pmcyc_add_(&s->cycles, loop->last_ - loop->timed_.cycles + (flags ? 0 : gap.cycles));
	pmcyc_add_(&s->ns, kept_ns > 0 ? (uint64_t)(kept_ns + 0.5) : 0);
	return gap.cycles;
}

/* The count is now another CPU's, or has paused. Moves each queue's last poll, so that intervals go on. */
static inline void pmcyc_poll_move_counts_(struct pmcyc_poll_loop *loop, uint64_t by)
{
	for (struct pmcyc_poll_queue *queue = loop->queues_; queue; queue = queue->next_) {
		queue->last_ += by;
		if (queue->epoch_ != PMCYC_NO_EPOCH_)
			queue->epoch_ = loop->clock_->switches.epoch;
	}
}

/* PMCYC_MIGRATED and PMCYC_PREEMPTED, for the gap that ends at these ticks. */
static inline unsigned int pmcyc_poll_switch_flags_(struct pmcyc_poll_loop *loop, uint64_t ticks)
{
	struct pmcyc_clock *c = loop->clock_;
	const double ns = (double)(ticks - loop->timed_.ticks) * c->timer.ns_per_tick;

	if (!c->source.paged && (c->switches.section || ns >= PMCYC_POLL_ASK_NS_))
		pmcyc_catch_up_(c, ticks);
	return pmcyc_switch_flags_(c, loop->epoch_);
}

/* Both counters. With no cycle counter it has no barrier, as it is then made for every poll. */
static inline struct pmcyc_reading_ pmcyc_poll_read_(struct pmcyc_clock *c)
{
	struct pmcyc_reading_ now = { PMCYC_NO_CYCLES_, 0 };

	if (c->source.counts)
		return pmcyc_read_last_(c, 1);
	now.ticks = pmcyc_source_ticks_(c);
	return now;
}

/* A reading in the loop's own terms: with an estimate, which is never 0, if it has no cycles. */
static inline struct pmcyc_reading_ pmcyc_poll_with_cycles_(const struct pmcyc_clock *c,
							    struct pmcyc_reading_ read)
{
	if (read.cycles == PMCYC_NO_CYCLES_)
		read.cycles = pmcyc_estimate_(c, read.ticks) + 1;
	return read;
}

/* Keeps pmcyc_hz() up to date. The time of a probe is charged to no queue. */
static inline void pmcyc_poll_follow_speed_(struct pmcyc_poll_loop *loop,
					    struct pmcyc_reading_ read)
{
	const struct pmcyc_reading_ no_span = { PMCYC_READ_FAILED_, 0 };
	struct pmcyc_poll_loop_summary *s = &loop->summary_;
	struct pmcyc_clock *c = loop->clock_;
	const uint64_t probed_at = c->speed.probed_at;

	if (read.ticks >= c->speed.check_at.ticks)
		pmcyc_follow_rate_(c, no_span, read, loop->probe_gap_);
	if (c->speed.probed_at != probed_at) {
		loop->timed_ = pmcyc_poll_with_cycles_(c, pmcyc_poll_read_(c));
		loop->last_ = loop->timed_.cycles;
	}
	if (pmcyc_hz(c) == s->hz)
		return;
	pmcyc_add_(&s->speed_changes, __builtin_fabs((double)pmcyc_hz(c) - (double)s->hz) >
					      PMCYC_POLL_SPEED_CHANGE_ * (double)s->hz);
	pmcyc_store_(&s->hz, pmcyc_hz(c));
}

/* Ends the present gap with a poll of this queue, whatever has happened in it. */
PMCYC_SLOW_PATH_ void pmcyc_poll_end_gap_slowly_(struct pmcyc_poll_queue *queue)
{
	struct pmcyc_poll_loop *loop = queue->loop_;
	struct pmcyc_clock *c = loop->clock_;
	struct pmcyc_reading_ read, now;
	uint64_t epoch, counted;
	unsigned int flags;

	if (c->source.counts || !loop->charged_)
		pmcyc_catch_up_(c, 0);
	epoch = c->switches.epoch;
	read = pmcyc_poll_read_(c);
	now = pmcyc_poll_with_cycles_(c, read);
	counted = read.cycles != PMCYC_NO_CYCLES_;
	/* A counter that was lost, or came back, spoils the gap as a switch does. */
	flags = pmcyc_poll_switch_flags_(loop, now.ticks) |
		(counted != loop->counted_ ? PMCYC_PREEMPTED : 0);
	if (loop->charged_) {
		const uint64_t expected = loop->last_ + pmcyc_poll_end_(loop, now, flags);

		if (flags)
			pmcyc_poll_move_counts_(loop, now.cycles - expected);
	}
	if (queue->epoch_ == PMCYC_NO_EPOCH_ || (int64_t)(now.cycles - queue->last_) < 0)
		pmcyc_add_(&queue->counts_.first_polls, 1);
	else
		pmcyc_add_(&queue->counts_.intervals[pmcyc_poll_bucket_(now.cycles - queue->last_)],
			   1);
	queue->last_ = loop->last_ = now.cycles;

	/* If a switch came just after the reading, its count is the old CPU's, and the next gap is spoiled. */
	loop->epoch_ = counted ? epoch : c->switches.epoch;
	queue->epoch_ = c->switches.epoch;
	loop->timed_ = now;
	loop->counted_ = counted;
	pmcyc_poll_follow_speed_(loop, read);
	loop->timer_due_ = now.cycles + PMCYC_CHECK_CYCLES_;
	loop->usual_gap_ = pmcyc_needs_no_timer_(c) && counted && epoch == c->switches.epoch ?
				   (uint64_t)(pmcyc_poll_long_ns_(loop) / c->speed.ns_per_cycle) :
				   0;
	pmcyc_store_(&loop->summary_.cpu, c->switches.cpu);
	if (!counted) {
		pmcyc_store_(&loop->summary_.flags, PMCYC_ESTIMATED);
		pmcyc_store_(&queue->counts_.flags, PMCYC_ESTIMATED);
	}
}

PMCYC_API_ void pmcyc_poll_init(struct pmcyc_poll *meter, struct pmcyc_clock *c)
{
	pmcyc_hist_init(&meter->bursts);
	pmcyc_poll_loop_init(&meter->loop_, c);
	pmcyc_poll_queue_init(&meter->queue_, &meter->loop_, 0);
	/* This meter keeps pmcyc_hz() as current as spans do. */
	meter->loop_.probe_gap_ = 0;
	/* The first reading begins the first gap, and is no poll. */
	pmcyc_poll_end_gap_slowly_(&meter->queue_);
	meter->queue_.counts_.first_polls = 0;
}

#endif
