/* SPDX-License-Identifier: MIT */
/* From the samples to the result. */
#ifndef PMCYC_IMPL_BENCH_RESULT_H
#define PMCYC_IMPL_BENCH_RESULT_H

static inline struct pmcyc_stats pmcyc_bench_stats_(struct pmcyc_bench *b, double *values, int ns)
{
	struct pmcyc_bench_result *r = &b->result;
	size_t changed = 0, noisy = 0, estimated = 0;

	r->used = 0;
	for (const struct pmcyc_span *s = r->samples; s < r->samples + r->count; s++) {
		if (s->flags & PMCYC_SPOILED && b->clean_ >= PMCYC_FEWEST_SAMPLES_)
			continue;
		values[r->used++] = (ns ? s->ns : (double)s->cycles) / (double)r->repetitions;
		r->flags |= s->flags & ~(PMCYC_RATE_CHANGED | PMCYC_BELOW_NOISE | PMCYC_ESTIMATED);
		estimated += (s->flags & PMCYC_ESTIMATED) != 0;
		noisy += (s->flags & PMCYC_BELOW_NOISE) != 0;
		changed += (s->flags & PMCYC_RATE_CHANGED) != 0;
	}
	/* A few are no more than outliers: an interrupt does that where the kernel is not counted. */
	if (changed > r->used / 5)
		r->flags |= PMCYC_RATE_CHANGED;
	/* With perf-syscall, so are the few that ended in a slow system call. */
	if (estimated > (b->clock_->source == PMCYC_SOURCE_PERF_SYSCALL ? r->used / 5 : 0))
		r->flags |= PMCYC_ESTIMATED;
	if (noisy > r->used / 2)
		r->flags |= PMCYC_BELOW_NOISE;
	return pmcyc_stats_of_(values, r->used);
}

static inline void pmcyc_bench_sum_events_(struct pmcyc_bench *b, double *values)
{
	struct pmcyc_bench_result *r = &b->result;
	const struct pmcyc_bench_event *instructions, *cycles;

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
	r->preempted = r->count - b->clean_ - r->migrated;
	r->hz = pmcyc_hz(b->clock_);
	pmcyc_sys_(SYS_getcpu, (long)&r->cpu, 0, 0, 0, 0);
	r->loop_cycles = pmcyc_bench_empty_loop_(b->clock_, r->repetitions);
	if (r->cycles.median <= 1.2 * r->loop_cycles)
		r->flags |= PMCYC_BENCH_EMPTY;
	return 0;
}

#endif
