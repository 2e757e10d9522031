/* SPDX-License-Identifier: MIT */
/* Part of bench.h: warming up, choosing the repetitions, and taking samples. */
#ifndef PMCYC_BENCH_RUN_H
#define PMCYC_BENCH_RUN_H

#include "../pmcyc.h"
#include "stats.h"

/* The compiler must compute this value and, if it is a pointer, what it points to. */
#define PMCYC_KEEP(value) __asm__ __volatile__("" : : "r,m"(value) : "memory")

/* The compiler forgets what this number or pointer variable holds. */
#define PMCYC_HIDE(variable) __asm__ __volatile__("" : "+r"(variable))

#define PMCYC_BENCH_MAX_SAMPLES 100000000U

/* In a result's flags: it took no longer than an empty loop, so the work may be gone. */
#define PMCYC_BENCH_EMPTY 0x10000U

struct pmcyc_bench_result {
	int error; /* 0; -ENODATA before a run; -ENOMEM; -EINVAL for a setting out of range */
	unsigned int flags; /* those of the samples used, and PMCYC_BENCH_EMPTY */
	struct pmcyc_stats cycles, ns; /* of one repetition */
	double loop_cycles; /* of an empty repetition; not taken off, as cores overlap it */
	uint64_t repetitions; /* in each sample */
	size_t used; /* the clean samples, or all if hardly any were: the flags then say so */
	size_t migrated, preempted; /* how many were, each counted once */
	const struct pmcyc_span *samples; /* raw, in the order taken, spoiled ones included */
	size_t count;
	uint64_t reserved_[8];
};

struct pmcyc_bench {
	/* Settings. 0 leaves each to the benchmark. */
	const char *name;
	double bytes, items; /* in one repetition */
	void (*run)(void *data); /* for pmcyc_bench_run() and comparisons */
	void (*setup)(void *data); /* untimed, before each sample */
	void *data;
	size_t samples; /* clean ones to take; else 1,001, or fewer once a second has passed */
	uint64_t repetitions; /* else 1 with a setup, or enough to outweigh the clock */
	double warm_up_seconds; /* else 0.01 */
	double level; /* a comparison's chance of a false alarm; else 0.01 */
	uint64_t reserved_[8];

	struct pmcyc_bench_result result;

	/* Private. */
	struct pmcyc_clock *clock_;
	enum pmcyc_source source_;
	int phase_, long_enough_;
	struct pmcyc_span *samples_;
	size_t clean_;
	uint64_t since_;
};

enum pmcyc_phase_ {
	PMCYC_IDLE_,
	PMCYC_WARMING_,
	PMCYC_SAMPLING_
};

/* The name is not copied, and the clock must be open during a run. */
static inline void pmcyc_bench_init(struct pmcyc_bench *b, struct pmcyc_clock *c, const char *name)
{
	memset(b, 0, sizeof(*b));
	b->name = name;
	b->clock_ = c;
	b->source_ = pmcyc_source_of(c);
	b->result.error = -ENODATA;
}

/* Frees the raw samples. The rest of the result stays. */
static inline void pmcyc_bench_free(struct pmcyc_bench *b)
{
	free(b->samples_);
	b->result.samples = b->samples_ = NULL;
	b->result.count = 0;
}

static inline size_t pmcyc_bench_wanted_(const struct pmcyc_bench *b)
{
	return b->samples ? b->samples : 1001;
}

static inline int pmcyc_bench_prepare_(struct pmcyc_bench *b)
{
	pmcyc_bench_free(b);
	memset(&b->result, 0, sizeof(b->result));
	b->phase_ = PMCYC_IDLE_;
	b->result.error = -EINVAL;
	if ((b->samples && b->samples < PMCYC_FEWEST_SAMPLES_) ||
	    b->samples > PMCYC_BENCH_MAX_SAMPLES || !(b->level >= 0 && b->level < 1) ||
	    !(b->bytes >= 0 && b->items >= 0 && b->warm_up_seconds >= 0))
		return b->result.error;

	/* There is room for as many spoiled samples as clean ones. */
	b->samples_ = (struct pmcyc_span *)calloc(2 * pmcyc_bench_wanted_(b), sizeof(*b->samples_));
	b->result.error = b->samples_ ? -ENODATA : -ENOMEM;
	if (!b->samples_)
		return b->result.error;
	b->result.samples = b->samples_;
	b->result.repetitions = b->repetitions ? b->repetitions : 1;
	b->phase_ = PMCYC_WARMING_;
	b->long_enough_ = b->repetitions || b->setup ? 3 : 0;
	b->clean_ = 0;
	b->since_ = pmcyc_now_ns(b->clock_);
	return 0;
}

/* Doubles the repetitions until three samples in a row are long enough: one may be cold. */
static inline void pmcyc_bench_warm_(struct pmcyc_bench *b, struct pmcyc_span span)
{
	const struct pmcyc_clock *c = b->clock_;
	const double grain = c->counts ?
				     (double)c->overhead / 4 :
				     ((double)c->tick_step + c->tick_overhead) * c->cycles_per_tick;
	const double seconds = b->warm_up_seconds > 0 ? b->warm_up_seconds : 0.01;
	const uint64_t now = pmcyc_now_ns(c);

	if ((double)span.cycles >= 2000 + 200 * grain || b->repetitions || b->setup ||
	    b->result.repetitions >> 30) {
		b->long_enough_ += b->long_enough_ < 3;
	} else {
		b->long_enough_ = 0;
		b->result.repetitions *= 2;
	}
	if (b->long_enough_ == 3 && (double)(now - b->since_) >= seconds * 1e9) {
		b->phase_ = PMCYC_SAMPLING_;
		b->since_ = now;
	}
}

PMCYC_OUTLINE_ void pmcyc_bench_take_(struct pmcyc_bench *b, struct pmcyc_span span)
{
	if (b->phase_ == PMCYC_WARMING_) {
		pmcyc_bench_warm_(b, span);
		return;
	}
	b->samples_[b->result.count++] = span;
	b->clean_ += !(span.flags & PMCYC_SPOILED);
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

static inline double pmcyc_bench_empty_loop_(struct pmcyc_clock *c, uint64_t repetitions)
{
	double cycles[5];

	for (int i = 0; i < 5; i++) {
		const struct pmcyc_mark mark = pmcyc_begin(c);

		for (uint64_t left = repetitions; left; left--)
			__asm__ __volatile__("" : : : "memory");
		cycles[i] = (double)pmcyc_end(c, mark).cycles / (double)repetitions;
	}
	return pmcyc_stats_of_(cycles, 5).median;
}

static inline struct pmcyc_stats pmcyc_bench_stats_(struct pmcyc_bench *b, double *values, int ns)
{
	struct pmcyc_bench_result *r = &b->result;

	r->used = 0;
	for (const struct pmcyc_span *s = r->samples; s < r->samples + r->count; s++) {
		if (s->flags & PMCYC_SPOILED && b->clean_ >= PMCYC_FEWEST_SAMPLES_)
			continue;
		values[r->used++] = (ns ? s->ns : (double)s->cycles) / (double)r->repetitions;
		r->flags |= s->flags;
	}
	return pmcyc_stats_of_(values, r->used);
}

static inline int pmcyc_bench_conclude_(struct pmcyc_bench *b)
{
	struct pmcyc_bench_result *r = &b->result;
	double *values = (double *)calloc(r->count + 1, sizeof(*values));

	b->phase_ = PMCYC_IDLE_;
	r->error = values ? 0 : -ENOMEM;
	if (!values)
		return r->error;
	r->cycles = pmcyc_bench_stats_(b, values, 0);
	r->ns = pmcyc_bench_stats_(b, values, 1);
	free(values);

	for (size_t i = 0; i < r->count; i++)
		r->migrated += (r->samples[i].flags & PMCYC_MIGRATED) != 0;
	r->preempted = r->count - b->clean_ - r->migrated;
	r->loop_cycles = pmcyc_bench_empty_loop_(b->clock_, r->repetitions);
	if (r->cycles.median <= 1.2 * r->loop_cycles)
		r->flags |= PMCYC_BENCH_EMPTY;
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
#define PMCYC_BENCH_LOOP(b)                                  \
	for (pmcyc_bench_prepare_(b); pmcyc_bench_next_(b);) \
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
	for (pmcyc_bench_prepare_(b); pmcyc_bench_next_(b);)
		pmcyc_bench_call_(b);
	return b->result.error;
}

#endif
