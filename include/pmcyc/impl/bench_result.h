/* SPDX-License-Identifier: MIT */
/* From the samples to the result. */
#ifndef PMCYC_IMPL_BENCH_RESULT_H
#define PMCYC_IMPL_BENCH_RESULT_H

#include "bench_empty.h"
#include "bench_events.h"
#include "stats.h"
#include "thread.h"

#define PMCYC_DISTURBED_ (PMCYC_SPOILED | PMCYC_INTERRUPTED)

/*
 * Returns the flags that exclude a sample from the result. If most samples were interrupted, the
 * work is long compared with the period of the timer interrupt. Excluding the interrupted samples
 * would then select the shortest runs of the work, so they are kept.
 */
static inline unsigned int pmcyc_bench_left_out_(const struct pmcyc_bench *b)
{
	const size_t clean = b->unspoiled_ - b->result.interrupted;

	if (clean >= PMCYC_FEWEST_SAMPLES_ && clean >= b->result.interrupted)
		return PMCYC_DISTURBED_;
	return b->unspoiled_ >= PMCYC_FEWEST_SAMPLES_ ? PMCYC_SPOILED : 0;
}

static inline struct pmcyc_stats pmcyc_bench_stats_(struct pmcyc_bench *b, double *values, int ns)
{
	struct pmcyc_bench_result *r = &b->result;
	const unsigned int left_out = pmcyc_bench_left_out_(b);
	size_t changed = 0, noisy = 0, estimated = 0;

	r->used = 0;
	for (const struct pmcyc_span *s = r->samples; s < r->samples + r->count; s++) {
		if (s->flags & left_out)
			continue;
		values[r->used++] = (ns ? s->ns : (double)s->cycles) / (double)r->repetitions;
		r->flags |= s->flags & ~(PMCYC_RATE_CHANGED | PMCYC_BELOW_NOISE | PMCYC_ESTIMATED);
		estimated += (s->flags & PMCYC_ESTIMATED) != 0;
		noisy += (s->flags & PMCYC_BELOW_NOISE) != 0;
		changed += (s->flags & PMCYC_RATE_CHANGED) != 0;
	}
	/*
	 * A few samples with PMCYC_RATE_CHANGED are only outliers. Where the kernel is not counted,
	 * an interrupt is enough to cause that flag.
	 */
	if (changed > r->used / 5)
		r->flags |= PMCYC_RATE_CHANGED;
	/*
	 * Where the counter is read by system calls, a few slow calls cause estimates. Those are
	 * only outliers too.
	 */
	if (estimated > (b->clock_->source.by_call ? r->used / 5 : 0))
		r->flags |= PMCYC_ESTIMATED;
	if (noisy > r->used / 2)
		r->flags |= PMCYC_BELOW_NOISE;
	return pmcyc_stats_of_(values, r->used);
}

static inline void pmcyc_bench_sum_events_(struct pmcyc_bench *b, double *values)
{
	struct pmcyc_bench_result *r = &b->result;
	const struct pmcyc_bench_event *instructions, *cycles;
	const unsigned int left_out = pmcyc_bench_left_out_(b) | PMCYC_SPOILED;

	for (size_t i = 0; i < r->count * r->event_count; i++) {
		if (r->samples[i / r->event_count].flags & left_out)
			b->event_samples_[i].flags = PMCYC_EVENT_NOT_COUNTED;
	}
	for (size_t i = 0; i < r->event_count; i++)
		pmcyc_bench_sum_event_(&r->events[i], b->event_samples_ + i, r->count,
				       r->event_count, values);
	instructions = pmcyc_counted_(r->events, r->event_count, PMCYC_CODE_INSTRUCTIONS);
	cycles = pmcyc_counted_(r->events, r->event_count, PMCYC_CODE_CYCLES);
	if (instructions && cycles && cycles->count.median > 0)
		r->ipc = instructions->count.median / cycles->count.median;
	pmcyc_bench_stop_events_(b);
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
	pmcyc_bench_sum_events_(b, values);
	free(values);

	for (size_t i = 0; i < r->count; i++)
		r->migrated += (r->samples[i].flags & PMCYC_MIGRATED) != 0;
	r->preempted = r->count - b->unspoiled_ - r->migrated;
	r->hz = pmcyc_hz(b->clock_);
	r->cpu = pmcyc_cpu_();
	r->loop_cycles = pmcyc_bench_empty_loop_(b->clock_, r->repetitions);
	if (r->cycles.median <= 1.2 * r->loop_cycles)
		r->flags |= PMCYC_BENCH_EMPTY;
	return 0;
}

#endif
