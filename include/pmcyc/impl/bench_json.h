/* SPDX-License-Identifier: MIT */
/* Results as JSON. */
#ifndef PMCYC_IMPL_BENCH_JSON_H
#define PMCYC_IMPL_BENCH_JSON_H

#include "bench_machine.h"
#include "bench_print.h"
#include "bench_result.h"
#include "json_text.h"

#define PMCYC_MOST_SAVED_SAMPLES_ 10000

static inline void pmcyc_stats_json_(FILE *out, const char *unit, const char *per,
				     const struct pmcyc_stats *s, double divisor)
{
	const char *const keys[] = { "median", "low", "high", "min", "p90", "p99", "max", "mean" };
	const double values[] = { s->median, s->low, s->high, s->min,
				  s->p90,    s->p99, s->max,  s->mean };

	fprintf(out, ", \"%s%s\": ", unit, per);
	for (int i = 0; i < 8; i++)
		pmcyc_json_number_(out, i ? ", " : "{", keys[i], values[i] / divisor);
	fputc('}', out);
}

static inline void pmcyc_bench_events_json_(FILE *out, const struct pmcyc_bench_result *r)
{
	if (r->ipc > 0)
		pmcyc_json_number_(out, ", ", "ipc", r->ipc);
	fputs(", \"events\": [", out);
	for (const struct pmcyc_bench_event *e = r->events; e < r->events + r->event_count; e++) {
		fputs(e == r->events ? "{\"name\": " : ", {\"name\": ", out);
		pmcyc_json_text_(out, e->name);
		pmcyc_json_bool_(out, "scaled", e->flags & PMCYC_EVENT_SCALED);
		pmcyc_json_bool_(out, "slow_reads", e->flags & PMCYC_EVENT_SLOW_READ);
		pmcyc_json_bool_(out, "user_only", e->flags & PMCYC_EVENT_USER_ONLY);
		pmcyc_json_bool_(out, "unverified", e->flags & PMCYC_EVENT_UNVERIFIED);
		if (e->error)
			pmcyc_json_member_(out, "error", pmcyc_event_error_text_(e->error));
		if (e->error == -ENOENT)
			pmcyc_json_member_(out, "nearest", pmcyc_nearest_event_(e->name));
		if (!(e->flags & PMCYC_EVENT_NOT_COUNTED))
			pmcyc_stats_json_(out, "count", "", &e->count, 1);
		fputc('}', out);
	}
	fputc(']', out);
}

/*
 * Prints the samples that the result used, in order. If there are too many, it prints an evenly
 * spaced subset.
 */
static inline void pmcyc_bench_samples_json_(FILE *out, const struct pmcyc_bench *b, int ns)
{
	const struct pmcyc_bench_result *r = &b->result;
	const size_t step = r->used / (PMCYC_MOST_SAVED_SAMPLES_ + 1) + 1;
	size_t used = 0;

	fprintf(out, ", \"sample_%s\": [", ns ? "ns" : "cycles");
	for (const struct pmcyc_span *s = r->samples; s < r->samples + r->count; s++) {
		if (s->flags & pmcyc_bench_left_out_(b) || used++ % step != step - 1)
			continue;
		fputs(used > step ? ", " : "", out);
		pmcyc_json_value_(out, 7,
				  (ns ? s->ns : (double)s->cycles) / (double)r->repetitions);
	}
	fputc(']', out);
}

static inline void pmcyc_bench_object_(FILE *out, const struct pmcyc_bench *b)
{
	const struct pmcyc_bench_result *r = &b->result;
	const char *const pers[] = { "", "_per_byte", "_per_item" };
	const double divisors[] = { 1, b->bytes, b->items };

	fputs("{\"name\": ", out);
	pmcyc_json_text_(out, pmcyc_bench_name_(b));
	fprintf(out, ", \"source\": \"%s\"", pmcyc_name_of(b->source_));
	if (r->error) {
		fprintf(out, ", \"error\": \"%s\"}", pmcyc_bench_error_text_(r->error));
		return;
	}
	fprintf(out,
		", \"samples\": %zu, \"repetitions\": %.0f, \"migrated\": %zu, \"preempted\": %zu",
		r->used, (double)r->repetitions, r->migrated, r->preempted);
	pmcyc_json_number_(out, ", ", "interrupted", r->interrupted);
	pmcyc_json_bool_(out, "with_interrupts", r->flags & PMCYC_INTERRUPTED);
	pmcyc_json_bool_(out, "spoiled", r->flags & PMCYC_SPOILED);
	pmcyc_json_bool_(out, "estimated", r->flags & PMCYC_ESTIMATED);
	pmcyc_json_bool_(out, "rate_changed", r->flags & PMCYC_RATE_CHANGED);
	pmcyc_json_bool_(out, "below_noise", r->flags & PMCYC_BELOW_NOISE);
	pmcyc_json_bool_(out, "empty", r->flags & PMCYC_BENCH_EMPTY);
	pmcyc_json_bool_(out, "skewed", (unsigned int)pmcyc_is_skewed_(&r->cycles));
	pmcyc_json_number_(out, ", ", "loop_cycles", r->loop_cycles);
	if (r->instructions >= 0)
		pmcyc_json_number_(out, ", ", "instructions", r->instructions);
	pmcyc_core_json_(out, r);
	pmcyc_bench_events_json_(out, r);
	for (int i = 0; i < 3; i++) {
		if (divisors[i] > 0) {
			pmcyc_stats_json_(out, "cycles", pers[i], &r->cycles, divisors[i]);
			pmcyc_stats_json_(out, "ns", pers[i], &r->ns, divisors[i]);
		}
	}
	for (int ns = 0; ns < 2 && r->samples; ns++)
		pmcyc_bench_samples_json_(out, b, ns);
	fputc('}', out);
}

static inline void pmcyc_bench_json_start_(FILE *out, const struct pmcyc_bench *benches,
					   size_t count)
{
	size_t first = 0;

	while (first + 1 < count && benches[first].result.error)
		first++;
	fputs("{\"format\": 2", out);
	pmcyc_process_json_(out);
	pmcyc_program_json_(out);
	if (count)
		pmcyc_machine_json_(out, &benches[first]);
	fputs(", \"benchmarks\": [", out);
}

PMCYC_API_ int pmcyc_bench_print_json(const struct pmcyc_bench *benches, size_t count, FILE *out)
{
	pmcyc_bench_json_start_(out, benches, count);
	for (size_t i = 0; i < count; i++) {
		fputs(i ? ", " : "", out);
		pmcyc_bench_object_(out, &benches[i]);
	}
	fputs("]}\n", out);
	return ferror(out) ? -EIO : 0;
}

PMCYC_API_ int pmcyc_comparison_print_json(const struct pmcyc_comparison *result, FILE *out)
{
	pmcyc_bench_json_start_(out, result->first, 1);
	pmcyc_bench_object_(out, result->first);
	fputs(", ", out);
	pmcyc_bench_object_(out, result->second);
	fprintf(out, "], \"comparison\": {\"pairs\": %zu", result->pairs);
	pmcyc_json_number_(out, ", ", "level", result->level);
	if (result->error) {
		fprintf(out, ", \"error\": \"%s\"", pmcyc_bench_error_text_(result->error));
	} else {
		pmcyc_json_bool_(out, "differ", (unsigned int)result->differ);
		pmcyc_json_number_(out, ", ", "chance", result->chance);
		pmcyc_stats_json_(out, "difference", "", &result->difference, 1);
		if (pmcyc_one_percent_(result) > 0)
			pmcyc_stats_json_(out, "difference", "_percent", &result->difference,
					  pmcyc_one_percent_(result));
	}
	fputs("}}\n", out);
	return ferror(out) ? -EIO : 0;
}

#endif
