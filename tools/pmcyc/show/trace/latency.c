// SPDX-License-Identifier: MIT
#include "latency.h"

#include <inttypes.h>

#include "distribution.h"
#include "lib/base/text.h"
#include "pmcyc/show/table.h"
#include "pmcyc/show/prometheus.h"
#include "pmcyc/show/times.h"
#include "report.h"

/* Prometheus's buckets end at these powers of two of ns: from 128 ns to 34 s. */
#define FIRST_POWER 7
#define LAST_POWER 35

static bool has_uncertain_times(const struct latency_row *row)
{
	return is_uncertain(row->total->total_cycles, row->total->total_measured);
}

static double rate_of(const struct spread *times, double seconds)
{
	return seconds > 0 ? (double)times->count / seconds : 0;
}

static void print_function(FILE *out, const struct latency_view *view,
			   const struct latency_row *row)
{
	const struct spread *total = &row->total->times,
			    *times = view->is_last ? total : &row->interval;

	print_plain(out, row->name);
	fprintf(out, ": %" PRIu64 " calls, %.1f a second", times->count,
		rate_of(times, view->is_last ? view->seconds : view->interval));
	if (!view->is_last)
		fprintf(out, "; so far %" PRIu64 ", with p99 %s", total->count,
			time_text((double)spread_percentile(total, 99)).text);
	fputc('\n', out);
	print_distribution(out, times, has_uncertain_times(row));
}

void latency_table(FILE *out, const void *data)
{
	const struct latency_view *view = data;
	bool any_uncertain = false;

	if (view->is_last)
		fprintf(out, "The whole run, %.1f s\n", view->seconds);
	else
		fprintf(out, "The %.1f s up to %.19s\n", view->interval,
			wall_time_text((uint64_t)(view->time * 1e9)).text);
	array_for_each(row, view->rows) {
		print_function(out, view, row);
		any_uncertain |= has_uncertain_times(row);
	}
	if (!view->rows.count)
		fputs("No call yet.\n", out);
	if (view->lost)
		fprintf(out, "%" PRIu64 " marks have been lost, so the counts are too low.\n",
			view->lost);
	if (any_uncertain)
		print_wrapped(out, 2, "~ %s", UNCERTAIN_LEGEND);
	fputs(view->is_last ? "" : "\n", out);
}

static json_t *period_json(const struct spread *times, double seconds)
{
	json_t *period =
		json_pack("{sI sf so so}", "calls", (json_int_t)times->count, "calls_per_second",
			  rate_of(times, seconds), "mean_ns",
			  times->count ? json_real(times->sum / (double)times->count) : json_null(),
			  "histogram", histogram_json(times));

	add_percentiles(period, times);
	return period;
}

void latency_json(FILE *out, const void *data)
{
	const struct latency_view *view = data;
	json_t *functions = json_array(), *document;

	array_for_each(row, view->rows) {
		json_t *function = json_pack("{so sb}", "name", json_text(row->name), "uncertain",
					     has_uncertain_times(row));

		json_object_update_new(function, period_json(&row->interval, view->interval));
		json_object_set_new(function, "total",
				    period_json(&row->total->times, view->seconds));
		json_array_append_new(functions, function);
	}
	document = json_pack("{si sf sf sf sb sI so}", "format", 1, "time", view->time, "seconds",
			     view->seconds, "interval", view->interval, "last", view->is_last,
			     "lost_marks", (json_int_t)view->lost, "functions", functions);
	json_dumpf(document, out, JSON_COMPACT | JSON_REAL_PRECISION(16));
	fputc('\n', out);
	json_decref(document);
}

static void print_histogram(struct exposition to, const struct latency_row *row)
{
	const struct spread *times = &row->total->times;
	char bound[32];

	to.metric = "pmcyc_call_duration_seconds_bucket";
	for (int power = FIRST_POWER; power <= LAST_POWER; power++) {
		snprintf(bound, sizeof(bound), "%.12g", (double)(UINT64_C(1) << power) / 1e9);
		print_sample(&to, (double)spread_count_between(times, 0, UINT64_C(1) << power),
			     (const char *[]){ "function", row->name, "le", bound, NULL });
	}
	print_sample(&to, (double)times->count,
		     (const char *[]){ "function", row->name, "le", "+Inf", NULL });
	to.metric = "pmcyc_call_duration_seconds_sum";
	print_sample(&to, times->sum / 1e9, (const char *[]){ "function", row->name, NULL });
	to.metric = "pmcyc_call_duration_seconds_count";
	print_sample(&to, (double)times->count, (const char *[]){ "function", row->name, NULL });
}

void latency_prometheus(FILE *out, const void *data)
{
	static const struct metric_name
		duration = { "pmcyc_call_duration_seconds", "histogram",
			     "The times of a function's calls." },
		uncertain = { "pmcyc_call_duration_uncertain", "gauge",
			      "1 if the function is so short that its times may be over 25% off." },
		lost = { "pmcyc_latency_lost_marks_total", "counter",
			 "Entries and returns that could not be counted." },
		time = { "pmcyc_latency_last_reading_timestamp_seconds", "gauge",
			 "When these figures were read." };
	const struct latency_view *view = data;
	struct exposition to = { .out = out, .writer = view->writer };

	begin_metric(&to, &duration);
	array_for_each(row, view->rows)
		print_histogram(to, row);
	begin_metric(&to, &uncertain);
	array_for_each(row, view->rows)
		print_sample(&to, has_uncertain_times(row),
			     (const char *[]){ "function", row->name, NULL });
	begin_metric(&to, &lost);
	print_sample(&to, (double)view->lost, NULL);
	begin_metric(&to, &time);
	print_sample(&to, view->time, NULL);
}
