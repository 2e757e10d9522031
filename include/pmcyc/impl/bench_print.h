/* SPDX-License-Identifier: MIT */
/* Results as a table. */
#ifndef PMCYC_IMPL_BENCH_PRINT_H
#define PMCYC_IMPL_BENCH_PRINT_H

#include <stdio.h>

#include "bench_events.h"

static inline const char *pmcyc_bench_name_(const struct pmcyc_bench *b)
{
	return b->name ? b->name : "";
}

static inline const char *pmcyc_bench_error_text_(int error)
{
	switch (error) {
	case -ENODATA:
		return "it has not run to its end";
	case -ENOMEM:
		return "out of memory; take fewer samples";
	case -EBUSY:
		return "too few clean pairs; time less work, or on a quieter CPU";
	case -E2BIG:
		return "there are over 32 events";
	default:
		return "a setting is missing or out of range";
	}
}

static inline const char *pmcyc_event_error_text_(int error)
{
	switch (error) {
	case -ENOENT:
		return "no common event has this name; for a core's own, give the code from pmcyc events";
	case -ENOTSUP:
		return "this machine does not have the event";
	case -EACCES:
		return "kernel.perf_event_paranoid forbids counting it";
	case -EINVAL:
		return "it is not written as pmcyc/events.h describes";
	case -ERANGE:
		return "the code is above 0xffff";
	default:
		return strerror(-error);
	}
}

static inline void pmcyc_bench_line_(FILE *out, const char *unit, const char *per,
				     const struct pmcyc_stats *s, double divisor)
{
	const double median = s->median / divisor;
	const int decimals = median < 10 ? 3 : median < 1e4 ? 1 : 0;
	const int width = strlen(unit) < 18 ? 18 - (int)strlen(unit) : 0;

	fprintf(out, "  %s%-*s %9.*f %9.*f %9.*f %9.*f %9.*f %9.*f\n", unit, width, per, decimals,
		median, decimals, s->low / divisor, decimals, s->high / divisor, decimals,
		s->min / divisor, decimals, s->p90 / divisor, decimals, s->p99 / divisor);
}

/* Unless "whole", an event has only its median. */
static inline void pmcyc_bench_event_lines_(FILE *out, const struct pmcyc_bench_result *r,
					    int whole)
{
	for (const struct pmcyc_bench_event *e = r->events; e < r->events + r->event_count; e++) {
		if (e->error == -ENOENT)
			fprintf(out, "  %s: %s. The nearest name is %s\n", e->name,
				pmcyc_event_error_text_(e->error), pmcyc_nearest_event_(e->name));
		else if (e->error)
			fprintf(out, "  %s: %s\n", e->name, pmcyc_event_error_text_(e->error));
		else if (e->flags & PMCYC_EVENT_NOT_COUNTED)
			fprintf(out, "  %-18s not counted; ask for fewer events\n", e->name);
		else if (whole)
			pmcyc_bench_line_(out, e->name, "", &e->count, 1);
		else
			fprintf(out, "  %-18s %9.*f\n", e->name, e->count.median < 1e4 ? 3 : 0,
				e->count.median);
		if (e->flags & ~PMCYC_EVENT_NOT_COUNTED)
			fprintf(out, "   %s%s%s%s\n",
				e->flags & PMCYC_EVENT_SLOW_READ ? " (with slow system calls)" : "",
				e->flags & PMCYC_EVENT_SCALED ? " (scaled)" : "",
				e->flags & PMCYC_EVENT_USER_ONLY ? " (user space only)" : "",
				e->flags & PMCYC_EVENT_UNVERIFIED ? " (0 if the core lacks it)" :
								    "");
	}
	if (r->ipc > 0)
		fprintf(out, "  %-18s %9.3f\n", "IPC", r->ipc);
}

/* A detailed result words the last two notes itself, with their figures. */
#define PMCYC_FLAG_NOTES_ 5
#define PMCYC_BENCH_NOTES_ 7

/* A bit for each note that the result needs, in the order of the texts below. */
static inline unsigned int pmcyc_bench_notes_(const struct pmcyc_bench_result *r)
{
	const int needed[PMCYC_BENCH_NOTES_] = {
		!!(r->flags & PMCYC_SPOILED),	  !!(r->flags & PMCYC_INTERRUPTED),
		!!(r->flags & PMCYC_ESTIMATED),	  !!(r->flags & PMCYC_RATE_CHANGED),
		!!(r->flags & PMCYC_BELOW_NOISE), pmcyc_is_skewed_(&r->cycles),
		!!(r->flags & PMCYC_BENCH_EMPTY)
	};
	unsigned int notes = 0;

	for (int i = 0; i < PMCYC_BENCH_NOTES_; i++)
		notes |= needed[i] ? 1U << i : 0;
	return notes;
}

static inline const char *pmcyc_bench_note_text_(int index)
{
	static const char *const texts[PMCYC_BENCH_NOTES_] = {
		"spoiled: hardly a sample was clean, so all were used; time less work, or use\n    a quieter CPU",
		"with interrupts: too few samples had none, so the figures include them",
		"estimated: the cycles are scaled from time; pmcyc status says how to get a\n    source that counts them",
		"rate changed: the speed moved or the counter paused, so cycles and time are\n    in no fixed proportion",
		"below the noise: the samples are too short for this source; use more\n    repetitions",
		"skewed: some samples cost much more or less than the median; --wide gives\n    the mean",
		"no slower than an empty loop: the compiler may have removed the work; see\n    PMCYC_KEEP and PMCYC_HIDE",
	};

	return texts[index];
}

static inline void pmcyc_bench_block_(FILE *out, const struct pmcyc_bench *b)
{
	const struct pmcyc_bench_result *r = &b->result;
	const char *const pers[] = { "", "/byte", "/item" };
	const double divisors[] = { 1, b->bytes, b->items };

	if (r->error) {
		fprintf(out, "%s: no result: %s\n", pmcyc_bench_name_(b),
			pmcyc_bench_error_text_(r->error));
		return;
	}
	fprintf(out, "%s (%s; %zu samples of %.0f; %zu migrated, %zu preempted",
		pmcyc_bench_name_(b), pmcyc_name_of(b->source_), r->used, (double)r->repetitions,
		r->migrated, r->preempted);
	if (r->interrupted)
		fprintf(out, ", %lu interrupted", (unsigned long)r->interrupted);
	fputs(")\n", out);
	for (int i = 0; i < 3; i++) {
		if (divisors[i] > 0) {
			pmcyc_bench_line_(out, "cycles", pers[i], &r->cycles, divisors[i]);
			pmcyc_bench_line_(out, "ns", pers[i], &r->ns, divisors[i]);
		}
	}
	pmcyc_bench_event_lines_(out, r, 1);
	if (pmcyc_is_skewed_(&r->cycles))
		fprintf(out,
			"  skewed: the mean, %.1f cycles, is far from the median, because some samples\n    cost much %s\n",
			r->cycles.mean, r->cycles.mean > r->cycles.median ? "more" : "less");
	for (int i = 0; i < PMCYC_FLAG_NOTES_; i++) {
		if (pmcyc_bench_notes_(r) >> i & 1)
			fprintf(out, "  %s\n", pmcyc_bench_note_text_(i));
	}
	if (r->instructions > 0)
		fprintf(out, "  no slower than an empty loop, but it has %.1f instructions more\n",
			r->instructions);
	else if (r->flags & PMCYC_BENCH_EMPTY)
		fprintf(out, "  no slower than an empty loop, %s. See PMCYC_KEEP and PMCYC_HIDE\n",
			r->instructions < 0 ?
				"and with no count of instructions, work of a cycle or two cannot be told from none" :
				"with no more instructions: the work is gone");
}

PMCYC_API_ int pmcyc_bench_print(const struct pmcyc_bench *benches, size_t count, FILE *out)
{
	fprintf(out, "%20s %9s %19s %9s %9s %9s\n", "", "median", "its 95% interval", "min", "p90",
		"p99");
	for (size_t i = 0; i < count; i++)
		pmcyc_bench_block_(out, &benches[i]);
	return ferror(out) ? -EIO : 0;
}

/* The cycles in one percent of the first side. */
static inline double pmcyc_one_percent_(const struct pmcyc_comparison *result)
{
	return result->first->result.cycles.median / 100;
}

PMCYC_API_ int pmcyc_comparison_print(const struct pmcyc_comparison *result, FILE *out)
{
	const struct pmcyc_stats *d = &result->difference;
	const double percent = pmcyc_one_percent_(result);

	pmcyc_bench_print(result->first, 1, out);
	pmcyc_bench_block_(out, result->second);
	fprintf(out, "%s against %s: ", pmcyc_bench_name_(result->second),
		pmcyc_bench_name_(result->first));
	if (result->error) {
		fprintf(out, "no verdict: %s\n", pmcyc_bench_error_text_(result->error));
		return ferror(out) ? -EIO : 0;
	}
	fprintf(out, "%s at level %g; ", result->differ ? "they differ" : "no difference found",
		result->level);
	if (percent > 0)
		fprintf(out, "%+.2f%% (%+.2f%% to %+.2f%%), ", d->median / percent,
			d->low / percent, d->high / percent);
	fprintf(out, "%+.2f cycles (%+.2f to %+.2f) over %zu pairs\n", d->median, d->low, d->high,
		result->pairs);
	return ferror(out) ? -EIO : 0;
}

#endif
