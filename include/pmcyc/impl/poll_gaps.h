/* SPDX-License-Identifier: MIT */
/* The longest gaps between a loop's polls, and their causes. */
#ifndef PMCYC_IMPL_POLL_GAPS_H
#define PMCYC_IMPL_POLL_GAPS_H

#include "../convert.h"
#include "explain.h"
#include "poll_state.h"
#include "shared_words.h"

/* What a gap must exceed to be kept. The margin keeps equal ones on the usual path. */
static inline double pmcyc_poll_long_ns_(const struct pmcyc_poll_loop *loop)
{
	return 1.01 * (double)loop->summary_.gaps[PMCYC_POLL_GAPS - 1].ns + 1;
}

static inline void pmcyc_poll_keep_gap_(struct pmcyc_poll_loop *loop, struct pmcyc_poll_gap gap)
{
	struct pmcyc_poll_loop_summary *s = &loop->summary_;
	size_t place = s->gap_count < PMCYC_POLL_GAPS ? (size_t)s->gap_count : PMCYC_POLL_GAPS - 1;

	if ((double)gap.ns <= pmcyc_poll_long_ns_(loop))
		return;
	pmcyc_add_(&loop->version_, 1);
	pmcyc_order_();
	pmcyc_store_(&s->gap_count, place + 1);
	for (; place && s->gaps[place - 1].ns < gap.ns; place--)
		pmcyc_copy_words_(&s->gaps[place], &s->gaps[place - 1], sizeof(gap));
	pmcyc_copy_words_(&s->gaps[place], &gap, sizeof(gap));
	__atomic_store_n(&loop->version_, loop->version_ + 1, __ATOMIC_RELEASE);
}

/* A gap of this length that has just ended. */
static inline struct pmcyc_poll_gap pmcyc_poll_new_gap_(const struct pmcyc_poll_loop *loop,
							double ns, unsigned int flags,
							enum pmcyc_cause cause)
{
	struct pmcyc_poll_gap gap = { 0, (uint64_t)ns, 0, 0, flags, cause, 1, "" };

	gap.start_ns = pmcyc_now_ns(loop->clock_) - gap.ns;
	gap.queue = loop->charged_->id_;
	gap.packets = loop->charged_packets_;
	return gap;
}

/* Takes the module's delays, so that each is charged to the gap in which it came. */
static inline void pmcyc_poll_explain_(struct pmcyc_poll_loop *loop, struct pmcyc_reading_ now,
				       double ns, struct pmcyc_explanation_ *found)
{
	struct pmcyc_clock *c = loop->clock_;

	pmcyc_explain_(c, &loop->delays_, loop->epoch_, loop->last_,
		       loop->counted_ && c->source.has_counter ? now.cycles : PMCYC_NO_CYCLES_,
		       ns / c->timer.ns_per_tick, found);
}

/* Takes the gap that the reading has just ended, and keeps it if it is among the longest. */
static inline void pmcyc_poll_judge_gap_(struct pmcyc_poll_loop *loop, struct pmcyc_reading_ now,
					 struct pmcyc_span span)
{
	const volatile struct pmcyc_thread_page *page = loop->clock_->source.thread_page;
	const int is_long = span.ns > pmcyc_poll_long_ns_(loop);
	struct pmcyc_explanation_ found;
	struct pmcyc_poll_gap gap;
	enum pmcyc_cause cause;

	if (is_long || span.flags || (page && page->delay_changes != loop->delays_.changes))
		pmcyc_poll_explain_(loop, now, span.ns, &found);
	if (!is_long)
		return;
	cause = pmcyc_largest_part_(&found.stretch, PMCYC_CAUSES);
	gap = pmcyc_poll_new_gap_(loop, span.ns, span.flags, cause);
	gap.share = (float)(found.stretch.parts[cause] / found.stretch.ticks);
	pmcyc_name_of_part_(&found, cause, gap.name, sizeof(gap.name));
	pmcyc_poll_keep_gap_(loop, gap);
}

/*
 * Most polls read only the counter, so a pause between two of them shows later, as time that is
 * missing from the stretch since the timer was last read. A lower speed looks the same. So the missing time
 * counts as one gap only if the stretches before and after it both ran at the known speed.
 *
 * "missing_ns" is 0 for a stretch at that speed, and below 0 for one that shows nothing either way.
 */
static inline void pmcyc_poll_look_for_pause_(struct pmcyc_poll_loop *loop, double missing_ns)
{
	const int is_steady = !(missing_ns < 0 || missing_ns > 0);

	if (is_steady && loop->steady_speed_ == loop->summary_.speed_changes + 1)
		pmcyc_poll_keep_gap_(loop, loop->pause_);
	if (missing_ns > 0 && !loop->pause_.ns) {
		loop->pause_ = pmcyc_poll_new_gap_(loop, missing_ns, PMCYC_RATE_CHANGED,
						   PMCYC_CAUSE_PAUSED);
		return;
	}
	loop->pause_.ns = 0;
	loop->steady_speed_ = is_steady ? loop->summary_.speed_changes + 1 : 0;
}

#endif
