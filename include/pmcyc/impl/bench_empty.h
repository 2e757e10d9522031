/* SPDX-License-Identifier: MIT */
/*
 * When the work is as fast as an empty loop, this finds out whether the compiler has removed it. A
 * core can run a few instructions alongside the loop's own in no extra time, so only counting
 * instructions can decide that.
 */
#ifndef PMCYC_IMPL_BENCH_EMPTY_H
#define PMCYC_IMPL_BENCH_EMPTY_H

#include "bench_state.h"
#include "stats.h"

#define PMCYC_EMPTY_LOOPS_ 5
#define PMCYC_COUNTED_SAMPLES_ 4

/* With fewer repetitions, the instructions around the loop would be mistaken for work. */
#define PMCYC_REPETITIONS_TO_TELL_ 500

static inline double pmcyc_bench_empty_loop_(struct pmcyc_clock *c, uint64_t repetitions)
{
	double cycles[PMCYC_EMPTY_LOOPS_];

	for (int i = 0; i < PMCYC_EMPTY_LOOPS_; i++) {
		const struct pmcyc_mark mark = pmcyc_begin(c);

		for (uint64_t left = repetitions; left; left--)
			__asm__ __volatile__("" : : : "memory");
		cycles[i] = (double)pmcyc_end(c, mark).cycles / (double)repetitions;
	}
	return pmcyc_stats_of_(cycles, PMCYC_EMPTY_LOOPS_).median;
}

/*
 * Called once the result is complete. If the work looks empty, and counting instructions can decide
 * whether it is, this arranges for a few more samples with their instructions counted.
 */
static inline void pmcyc_bench_doubt_empty_(struct pmcyc_bench *b)
{
	if (!(b->result.flags & PMCYC_BENCH_EMPTY) ||
	    b->result.repetitions < PMCYC_REPETITIONS_TO_TELL_)
		return;
	b->counts_left_ = PMCYC_COUNTED_SAMPLES_;
	b->least_work_ = b->least_loops_ = -1;
	b->events_ = b->own_events_ = (struct pmcyc_events *)malloc(sizeof(*b->events_));
	if (b->events_ && !pmcyc_events_open(b->events_, "instructions:u"))
		b->phase_ = PMCYC_COUNTING_INSTRUCTIONS_;
	else
		pmcyc_bench_stop_events_(b);
}

/* The clock's periodic checks add instructions to some samples, so keep the smallest count. */
static inline void pmcyc_keep_least_(double *least, const struct pmcyc_event *event)
{
	if (!(event->flags & (PMCYC_EVENT_SCALED | PMCYC_EVENT_NOT_COUNTED)) &&
	    (*least < 0 || event->count < *least))
		*least = event->count;
}

/*
 * "work" is the instructions in one sample, and "loops" those in PMCYC_EMPTY_LOOPS_ empty loops. A
 * negative value means that the count is unknown.
 */
static inline void pmcyc_bench_set_instructions_(struct pmcyc_bench_result *r, double work,
						 double loops)
{
	const double more = (work - loops / PMCYC_EMPTY_LOOPS_) / (double)r->repetitions;

	if (loops < 0 || work < (double)r->repetitions / 64)
		return;
	r->instructions = more < 0.5 ? 0 : more;
	if (r->instructions > 0)
		r->flags &= ~PMCYC_BENCH_EMPTY;
}

/* Called after each of the extra samples that pmcyc_bench_doubt_empty_() arranged. */
static inline void pmcyc_bench_judge_empty_(struct pmcyc_bench *b)
{
	pmcyc_keep_least_(&b->least_work_, &b->events_->event[0]);
	pmcyc_events_begin(b->events_);
	pmcyc_bench_empty_loop_(b->clock_, b->result.repetitions);
	pmcyc_events_end(b->events_);
	pmcyc_keep_least_(&b->least_loops_, &b->events_->event[0]);
	if (--b->counts_left_)
		return;
	pmcyc_bench_set_instructions_(&b->result, b->least_work_, b->least_loops_);
	pmcyc_bench_stop_events_(b);
	b->phase_ = PMCYC_IDLE_;
}

#endif
