/* SPDX-License-Identifier: MIT */
/* Part of bench.h: warming up, choosing the repetitions, and taking samples. */
#ifndef PMCYC_BENCH_RUN_H
#define PMCYC_BENCH_RUN_H

#include "bench_result.h"
#include "bench_speed.h"

/* The compiler must compute this value and, if it is a pointer, what it points to. */
#define PMCYC_KEEP(value) __asm__ __volatile__("" : : "r,m"(value) : "memory")

/* The compiler forgets what this number or pointer variable holds. */
#define PMCYC_HIDE(variable) __asm__ __volatile__("" : "+r"(variable))

/* Doubles the repetitions until three samples in a row are long enough: one may be cold. */
static inline void pmcyc_bench_warm_(struct pmcyc_bench *b, struct pmcyc_span span)
{
	const struct pmcyc_clock *c = b->clock_;
	const double grain = c->counts ?
				     (double)c->overhead.counted / 4 :
				     ((double)c->tick_step + pmcyc_empty_ticks_(c, &c->overhead)) *
					     c->cycles_per_tick;
	const uint64_t now = pmcyc_now_ns(c);

	if ((double)span.cycles >= 2000 + 200 * grain || b->repetitions || b->setup ||
	    b->result.repetitions >> 30) {
		b->long_enough_ += b->long_enough_ < 3;
	} else {
		b->long_enough_ = 0;
		b->result.repetitions *= 2;
	}
	if (b->long_enough_ == 3 && pmcyc_bench_is_warm_(b, span, now)) {
		b->phase_ = PMCYC_SAMPLING_;
		b->since_ = now;
	}
}

PMCYC_OUTLINE_ void pmcyc_bench_take_(struct pmcyc_bench *b, struct pmcyc_span span)
{
	if (b->events_)
		pmcyc_events_end(b->events_);
	if (b->phase_ == PMCYC_WARMING_) {
		pmcyc_bench_warm_(b, span);
		return;
	}
	for (size_t i = 0; b->events_ && i < b->result.event_count; i++) {
		struct pmcyc_event_sample_ *own =
			&b->event_samples_[b->result.count * b->result.event_count + i];

		memcpy(b->result.events[i].name, b->events_->event[i].name,
		       sizeof(b->result.events[i].name));
		own->count = b->events_->event[i].count / (double)b->result.repetitions;
		own->flags = span.flags & PMCYC_SPOILED ? PMCYC_EVENT_NOT_COUNTED :
							  b->events_->event[i].flags;
	}
	b->samples_[b->result.count++] = span;
	b->clean_ += !(span.flags & PMCYC_SPOILED);
	pmcyc_bench_check_speed_(b);
}

static inline int pmcyc_bench_enough_(const struct pmcyc_bench *b, size_t fewest)
{
	const size_t wanted = pmcyc_bench_wanted_(b);

	if (b->clean_ >= wanted || b->result.count >= 2 * wanted)
		return 1;
	return !b->samples && (b->clean_ >= fewest || b->result.count >= 2 * fewest) &&
	       pmcyc_now_ns(b->clock_) - b->since_ >= PMCYC_NS_HZ_;
}

struct pmcyc_bench_pass_ {
	uint64_t left;
	struct pmcyc_clock *clock;
	struct pmcyc_mark mark;
};

PMCYC_INLINE_ struct pmcyc_bench_pass_ pmcyc_bench_start_(const struct pmcyc_bench *b)
{
	struct pmcyc_bench_pass_ pass;

	pass.left = b->result.repetitions;
	pass.clock = b->clock_;
	/* Never 0, so the loop needs no test before its first round. */
	if (!pass.left)
		__builtin_unreachable();
	if (b->events_)
		pmcyc_events_begin(b->events_);
	pass.mark = pmcyc_begin(pass.clock);
	return pass;
}

/* Whether to go round again. Nothing in memory carries over, as far as the compiler knows. */
PMCYC_INLINE_ int pmcyc_bench_again_(struct pmcyc_bench *b, const struct pmcyc_bench_pass_ *pass)
{
	__asm__ __volatile__("" : : : "memory");
	if (PMCYC_LIKELY_(pass->left))
		return 1;
	pmcyc_bench_take_(b, pmcyc_end(pass->clock, pass->mark));
	return 0;
}

/* Sets up the next sample. Returns 0 once the result is in, or has its error. */
PMCYC_OUTLINE_ int pmcyc_bench_next_(struct pmcyc_bench *b)
{
	if (b->phase_ == PMCYC_IDLE_)
		return 0;
	if (b->phase_ == PMCYC_SAMPLING_ && pmcyc_bench_enough_(b, 11)) {
		pmcyc_bench_conclude_(b);
		return 0;
	}
	if (b->setup)
		b->setup(b->data);
	return 1;
}

#define PMCYC_BENCH_PASS_(b)                                               \
	for (struct pmcyc_bench_pass_ pmcyc_pass_ = pmcyc_bench_start_(b); \
	     pmcyc_bench_again_(b, &pmcyc_pass_); pmcyc_pass_.left--)

/*
 * Runs the statement that follows until b->result is in. It evaluates b often.
 * To give up early, use return or goto: break would start the sample again.
 */
#define PMCYC_BENCH_LOOP(b)                                        \
	for (pmcyc_bench_prepare_(b, NULL); pmcyc_bench_next_(b);) \
	PMCYC_BENCH_PASS_(b)

/* Every function is timed from this one place, so that none gains by its caller's code. */
PMCYC_OUTLINE_ void pmcyc_bench_call_(struct pmcyc_bench *b)
{
	void (*const run)(void *) = b->run;
	void *const data = b->data;

	PMCYC_BENCH_PASS_(b)
	run(data);
}

/* The same for b->run, with the call included. Returns b->result.error. */
static inline int pmcyc_bench_run(struct pmcyc_bench *b)
{
	if (!b->run)
		return b->result.error = -EINVAL;
	for (pmcyc_bench_prepare_(b, NULL); pmcyc_bench_next_(b);)
		pmcyc_bench_call_(b);
	return b->result.error;
}

#endif
