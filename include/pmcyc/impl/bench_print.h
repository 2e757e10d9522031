/* SPDX-License-Identifier: MIT */
/* Results as a table or as JSON. */
#ifndef PMCYC_IMPL_BENCH_PRINT_H
#define PMCYC_IMPL_BENCH_PRINT_H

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
	case -ENOENT:
		return "no event has this name; pmcyc events lists them";
	case -ENOTSUP:
		return "this machine does not have the event";
	case -EACCES:
		return "kernel.perf_event_paranoid forbids counting the event";
	default:
		return "a setting is missing or out of range";
	}
}

static inline void pmcyc_bench_line_(FILE *out, const char *unit, const char *per,
				     const struct pmcyc_stats *s, double divisor)
{
	const double median = s->median / divisor;
	const int decimals = median < 10 ? 3 : median < 1e4 ? 1 : 0;
	const int width = strlen(unit) < 20 ? 20 - (int)strlen(unit) : 0;

	fprintf(out, "  %s%-*s %10.*f %10.*f %10.*f %10.*f %10.*f %10.*f\n", unit, width, per,
		decimals, median, decimals, s->low / divisor, decimals, s->high / divisor, decimals,
		s->min / divisor, decimals, s->p90 / divisor, decimals, s->p99 / divisor);
}

static inline void pmcyc_bench_event_lines_(FILE *out, const struct pmcyc_bench_result *r)
{
	for (const struct pmcyc_bench_event *e = r->events; e < r->events + r->event_count; e++) {
		if (e->flags & PMCYC_EVENT_NOT_COUNTED)
			fprintf(out, "  %-20s not counted; ask for fewer events\n", e->name);
		else
			pmcyc_bench_line_(out, e->name, "", &e->count, 1);
		if (e->flags & ~PMCYC_EVENT_NOT_COUNTED)
			fprintf(out, "   %s%s%s\n",
				e->flags & PMCYC_EVENT_SCALED ? " (scaled)" : "",
				e->flags & PMCYC_EVENT_USER_ONLY ? " (user space only)" : "",
				e->flags & PMCYC_EVENT_UNVERIFIED ? " (0 if the core lacks it)" :
								    "");
	}
	if (r->ipc > 0)
		fprintf(out, "  %-20s %10.3f\n", "IPC", r->ipc);
}

static inline void pmcyc_bench_block_(FILE *out, const struct pmcyc_bench *b)
{
	const struct pmcyc_bench_result *r = &b->result;
	const char *const pers[] = { "", "/byte", "/item" };
	const double divisors[] = { 1, b->bytes, b->items };

	if (r->error) {
		fprintf(out, "%s: no result: %s%s%s\n", pmcyc_bench_name_(b), r->events[0].name,
			*r->events[0].name ? ": " : "", pmcyc_bench_error_text_(r->error));
		return;
	}
	fprintf(out, "%s (%s; %zu samples of %.0f; %zu migrated, %zu preempted)\n",
		pmcyc_bench_name_(b), pmcyc_name_of(b->source_), r->used, (double)r->repetitions,
		r->migrated, r->preempted);
	for (int i = 0; i < 3; i++) {
		if (divisors[i] > 0) {
			pmcyc_bench_line_(out, "cycles", pers[i], &r->cycles, divisors[i]);
			pmcyc_bench_line_(out, "ns", pers[i], &r->ns, divisors[i]);
		}
	}
	pmcyc_bench_event_lines_(out, r);
	if (r->flags & PMCYC_SPOILED)
		fputs("  spoiled: hardly a sample was clean, so all were used; time less work, or on a quieter CPU\n",
		      out);
	if (r->flags & PMCYC_ESTIMATED)
		fputs("  estimated: the cycles are scaled from time; pmcyc status says what would count them\n",
		      out);
	if (r->flags & PMCYC_RATE_CHANGED)
		fputs("  rate changed: the speed moved or the counter paused, so cycles and ns are in no fixed proportion\n",
		      out);
	if (r->flags & PMCYC_BELOW_NOISE)
		fputs("  below the noise: the samples are too short for this source; use more repetitions\n",
		      out);
	if (r->flags & PMCYC_BENCH_EMPTY)
		fputs("  no slower than an empty loop: is the work still there? See PMCYC_KEEP and PMCYC_HIDE\n",
		      out);
}

PMCYC_API_ int pmcyc_bench_print(const struct pmcyc_bench *benches, size_t count, FILE *out)
{
	fprintf(out, "%22s %10s %21s %10s %10s %10s\n", "", "median", "its 95% interval", "min",
		"p90", "p99");
	for (size_t i = 0; i < count; i++)
		pmcyc_bench_block_(out, &benches[i]);
	return ferror(out) ? -EIO : 0;
}

PMCYC_API_ int pmcyc_comparison_print(const struct pmcyc_comparison *result, FILE *out)
{
	const struct pmcyc_stats *d = &result->difference;

	pmcyc_bench_print(result->first, 1, out);
	pmcyc_bench_block_(out, result->second);
	fprintf(out, "%s against %s: ", pmcyc_bench_name_(result->second),
		pmcyc_bench_name_(result->first));
	if (result->error)
		fprintf(out, "no verdict: %s\n", pmcyc_bench_error_text_(result->error));
	else
		fprintf(out, "%s at level %g; %+.2f cycles (%+.2f to %+.2f) over %zu pairs\n",
			result->differ ? "they differ" : "no difference found", result->level,
			d->median, d->low, d->high, result->pairs);
	return ferror(out) ? -EIO : 0;
}

static inline void pmcyc_stats_json_(FILE *out, const char *unit, const char *per,
				     const struct pmcyc_stats *s, double divisor)
{
	const char *const keys[] = { "median", "low", "high", "min", "p90", "p99", "max" };
	const double values[] = { s->median, s->low, s->high, s->min, s->p90, s->p99, s->max };

	fprintf(out, ", \"%s%s\": ", unit, per);
	for (int i = 0; i < 7; i++)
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
		pmcyc_json_bool_(out, "user_only", e->flags & PMCYC_EVENT_USER_ONLY);
		pmcyc_json_bool_(out, "unverified", e->flags & PMCYC_EVENT_UNVERIFIED);
		if (!(e->flags & PMCYC_EVENT_NOT_COUNTED))
			pmcyc_stats_json_(out, "count", "", &e->count, 1);
		fputc('}', out);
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
	pmcyc_json_bool_(out, "spoiled", r->flags & PMCYC_SPOILED);
	pmcyc_json_bool_(out, "estimated", r->flags & PMCYC_ESTIMATED);
	pmcyc_json_bool_(out, "rate_changed", r->flags & PMCYC_RATE_CHANGED);
	pmcyc_json_bool_(out, "below_noise", r->flags & PMCYC_BELOW_NOISE);
	pmcyc_json_bool_(out, "empty", r->flags & PMCYC_BENCH_EMPTY);
	pmcyc_json_number_(out, ", ", "loop_cycles", r->loop_cycles);
	pmcyc_bench_events_json_(out, r);
	for (int i = 0; i < 3; i++) {
		if (divisors[i] > 0) {
			pmcyc_stats_json_(out, "cycles", pers[i], &r->cycles, divisors[i]);
			pmcyc_stats_json_(out, "ns", pers[i], &r->ns, divisors[i]);
		}
	}
	fputc('}', out);
}

#define PMCYC_BENCH_JSON_START_ "{\"format\": 1, \"benchmarks\": ["

PMCYC_API_ int pmcyc_bench_print_json(const struct pmcyc_bench *benches, size_t count, FILE *out)
{
	fputs(PMCYC_BENCH_JSON_START_, out);
	for (size_t i = 0; i < count; i++) {
		fputs(i ? ", " : "", out);
		pmcyc_bench_object_(out, &benches[i]);
	}
	fputs("]}\n", out);
	return ferror(out) ? -EIO : 0;
}

PMCYC_API_ int pmcyc_comparison_print_json(const struct pmcyc_comparison *result, FILE *out)
{
	fputs(PMCYC_BENCH_JSON_START_, out);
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
	}
	fputs("}}\n", out);
	return ferror(out) ? -EIO : 0;
}

#endif
