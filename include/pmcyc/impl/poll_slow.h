/* SPDX-License-Identifier: MIT */
/* A queue's poll that reads the timer too: after a long gap or a switch, once in a while, or with no counter. */
#ifndef PMCYC_IMPL_POLL_SLOW_H
#define PMCYC_IMPL_POLL_SLOW_H

#include <string.h>

#include "../convert.h"
#include "../histogram.h"
#include "follow.h"
#include "poll_charge.h"
#include "poll_gaps.h"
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
	loop->idle_ = 1;
	loop->slow_path_cycles_ = PMCYC_POLL_SHORT_GAP_ + 4 * (uint64_t)c->overhead.counted;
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

static inline void pmcyc_poll_leave_out_(struct pmcyc_poll_loop *loop, uint64_t spoiled)
{
	loop->worked_ |= loop->charged_packets_ != 0;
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
	loop->idle_ = 1;
	for (struct pmcyc_poll_queue *queue = loop->queues_; queue; queue = queue->next_)
		queue->epoch_ = PMCYC_NO_EPOCH_;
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

/* Holds the stretch since the timer was last read against the known speed. It ends with this gap. */
static inline void pmcyc_poll_judge_stretch_(struct pmcyc_poll_loop *loop, struct pmcyc_span gap,
					     double ns)
{
	const struct pmcyc_speed_ *speed = &loop->clock_->speed;
	const double cycles = (double)(loop->last_ - loop->timed_.cycles + gap.cycles);
	const double missing_ns = ns - cycles * speed->ns_per_cycle;
	/* A gap that is most of its stretch has the missing time in it already. */
	const int may_have_paused = gap.flags == PMCYC_RATE_CHANGED &&
				    2 * (double)gap.cycles < cycles &&
				    loop->clock_->source.counts & PMCYC_COUNTS_KERNEL;

	if (gap.flags)
		pmcyc_poll_look_for_pause_(loop, may_have_paused ? missing_ns : -1);
	else if (cycles >= PMCYC_SHORTEST_STRETCH_ * speed->slack)
		pmcyc_poll_look_for_pause_(loop, 0);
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

	pmcyc_poll_judge_gap_(loop, now, gap);
	pmcyc_poll_judge_stretch_(loop, gap, ns);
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
	if (!loop->charged_ || loop->epoch_ != c->switches.epoch)
		pmcyc_module_track_delays_(&c->source);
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
	} else {
		struct pmcyc_explanation_ before_the_loop;

		pmcyc_poll_explain_(loop, now, 0, &before_the_loop);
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
	meter->loop_.has_passes_ = 1;
	/* The first reading begins the first gap, and is no poll. */
	pmcyc_poll_end_gap_slowly_(&meter->queue_);
	meter->queue_.counts_.first_polls = 0;
}

#endif
