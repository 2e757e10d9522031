/* SPDX-License-Identifier: MIT */
/*
 * Whether work that is as fast as an empty loop is there at all. A core can run a few
 * instructions beside the loop's own in no extra time, so only a count of instructions tells.
 */
#ifndef PMCYC_IMPL_BENCH_EMPTY_H
#define PMCYC_IMPL_BENCH_EMPTY_H

#define PMCYC_EMPTY_LOOPS_ 5

/* With fewer, the instructions around the loop would pass for work. */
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

/* Once the result is in: asks for one more sample, with its instructions counted, if that can tell. */
static inline void pmcyc_bench_doubt_empty_(struct pmcyc_bench *b)
{
	if (!(b->result.flags & PMCYC_BENCH_EMPTY) ||
	    b->result.repetitions < PMCYC_REPETITIONS_TO_TELL_)
		return;
	b->events_ = b->own_events_ = (struct pmcyc_events *)malloc(sizeof(*b->events_));
	if (b->events_ && !pmcyc_events_open(b->events_, "instructions:u"))
		b->phase_ = PMCYC_COUNTING_INSTRUCTIONS_;
	else
		pmcyc_bench_stop_events_(b);
}

/* The counts are of one sample, and of PMCYC_EMPTY_LOOPS_ empty ones. */
static inline void pmcyc_bench_set_instructions_(struct pmcyc_bench_result *r,
						 const struct pmcyc_event *work,
						 const struct pmcyc_event *loops)
{
	const double more =
		(work->count - loops->count / PMCYC_EMPTY_LOOPS_) / (double)r->repetitions;

	if ((work->flags | loops->flags) & (PMCYC_EVENT_SCALED | PMCYC_EVENT_NOT_COUNTED) ||
	    work->count < (double)r->repetitions / 64)
		return;
	r->instructions = more < 0.5 ? 0 : more;
	if (r->instructions > 0)
		r->flags &= ~PMCYC_BENCH_EMPTY;
}

/* After that sample. */
static inline void pmcyc_bench_judge_empty_(struct pmcyc_bench *b)
{
	const struct pmcyc_event work = b->events_->event[0];

	pmcyc_events_begin(b->events_);
	pmcyc_bench_empty_loop_(b->clock_, b->result.repetitions);
	pmcyc_events_end(b->events_);
	pmcyc_bench_set_instructions_(&b->result, &work, &b->events_->event[0]);
	pmcyc_bench_stop_events_(b);
	b->phase_ = PMCYC_IDLE_;
}

#endif
