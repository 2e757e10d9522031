// SPDX-License-Identifier: MIT
/* The report for programs. Rows are written one by one, as there may be a great many. */
#include "report.h"

#include <stdlib.h>

#include "distribution.h"
#include "events.h"
#include "lib/base/text.h"
#include "trace/report/costly.h"

static json_t *count(double value)
{
	return json_integer(value < 0x1p62 ? (json_int_t)value : INT64_C(1) << 62);
}

static json_t *text_or_null(const char *text)
{
	return text ? json_text(text) : json_null();
}

static void put_row(FILE *out, json_t *row, size_t index)
{
	fputs(index ? ",\n    " : "\n    ", out);
	json_dumpf(row, out, 0);
	json_decref(row);
}

static void add_doubt(json_t *row, double self, double self_measured, double total,
		      double total_measured)
{
	const bool of_total = is_uncertain(total, total_measured);

	json_object_update_new(row, json_pack("{sb sb so so}", "uncertain",
					      of_total || is_uncertain(self, self_measured),
					      "total_uncertain", of_total, "measured_self_cycles",
					      count(self_measured), "measured_total_cycles",
					      count(total_measured)));
}

static json_t *costly_json(const struct report *report)
{
	struct costly costly = find_costly(report);
	json_t *rows = json_array(), *whole;

	for (size_t i = 0; i < costly.count; i++)
		json_array_append_new(rows, json_pack("{so sI so}", "name",
						      json_text(costly.functions[i].name), "calls",
						      (json_int_t)costly.functions[i].calls,
						      "cycles", count(costly.functions[i].cycles)));
	whole = json_pack("{so so so}", "functions", rows, "gcc_option",
			  text_or_null(costly.gcc_option), "record_option",
			  text_or_null(costly.record_option));
	costly_free(&costly);
	return whole;
}

static json_t *filter_json(const struct processes *processes)
{
	if (!processes->filter_options)
		return json_null();
	return json_pack("{so so so so so}", "options", json_text(processes->filter_options),
			 "skipped", count((double)processes->filter.skipped), "deeper",
			 count((double)processes->filter.deeper), "faster",
			 count((double)processes->filter.faster), "for_size",
			 count((double)processes->filter.for_size));
}

static json_t *gaps_json(const struct gaps *gaps)
{
	static const char *const kinds[GAP_KINDS] = { "process", "library", "cycles", "calls",
						      "function" };
	json_t *rows = json_array();

	array_for_each(gap, gaps->all)
		json_array_append_new(rows, json_pack("{ss so so}", "kind", kinds[gap->kind],
						      "name", json_text(gap->name), "reason",
						      json_text(gap->reason)));
	return rows;
}

static json_t *function_row(const struct report *report, const struct figures *f)
{
	const struct function *function = &report->processes.functions.items[f->function];
	json_t *row =
		json_pack("{so ss sI so so so so sI sI sI sI sI so so so}", "name",
			  text_or_null(function->name), "kind", kind_name(function->kind), "calls",
			  (json_int_t)f->calls, "self_cycles", count(f->self_cycles),
			  "total_cycles", count(f->total_cycles), "self_ns", count(f->self_ns),
			  "total_ns", count(f->total_ns), "min_cycles", (json_int_t)f->cycles.min,
			  "median_cycles", (json_int_t)figures_median(f), "max_cycles",
			  (json_int_t)f->cycles.max, "disturbed_calls", (json_int_t)f->disturbed,
			  "unfinished_calls", (json_int_t)f->unfinished, "binary",
			  text_or_null(report->processes.binaries.items[function->binary].path),
			  "file", text_or_null(function->file), "line",
			  function->file ? json_integer(function->line) : json_null());

	add_percentiles(row, &f->times);
	json_object_set_new(row, "kept_calls", count((double)(f->calls - f->calls_not_kept)));
	json_object_set_new(row, "covers_all_calls", json_boolean(covers_all_calls(report, f)));
	add_doubt(row, f->self_cycles, f->self_measured, f->total_cycles, f->total_measured);
	add_function_events(row, report, f);
	if (f->thread)
		json_object_set_new(row, "thread", json_integer(f->thread - 1));
	return row;
}

static json_t *thread_row(const struct report *report, const struct thread *thread)
{
	return json_pack("{so so sI sI ss}", "name", json_text(thread->name), "program",
			 json_text(report->processes.images.items[thread->image].name), "pid",
			 (json_int_t)thread->pid, "tid", (json_int_t)thread->tid, "source",
			 pmcyc_name_of((enum pmcyc_source)thread->source));
}

static json_t *node_row(const struct report *report, const struct node *node, uint32_t parent_row)
{
	struct label label;
	json_t *row = json_pack(
		"{so so sI so so so sI}", "name", json_text(node_name(report, node, &label)),
		"parent", node->parent ? json_integer(parent_row) : json_null(), "calls",
		(json_int_t)node->calls, "self_cycles", count(node->self_cycles), "total_cycles",
		count(node->total_cycles), "total_ns", count(node->total_ns), "disturbed_calls",
		(json_int_t)node->disturbed);

	add_doubt(row, node->self_cycles, node->self_measured, node->total_cycles,
		  node->total_measured);
	return row;
}

void show_json(FILE *out, const void *data)
{
	const struct report *report = data;
	const struct trace_header *header = &report->file.header;
	json_t *head =
		json_pack("{si ss so sI sb sI sf so}", "format", 1, "source",
			  pmcyc_name_of((enum pmcyc_source)header->source), "hz",
			  count(report->replay.hz + 0.5), "start_hz", (json_int_t)header->hz,
			  "estimated", report->replay.estimated, "calls",
			  (json_int_t)report->replay.calls, "overhead_cycles",
			  report->replay.overhead, "warnings", warnings_json(&report->warnings));
	uint32_t *rows = zeroed(report->profile.nodes.count, sizeof(*rows)), shown = 0;

	json_object_update_new(head, json_pack("{so so so so}", "not_recorded",
					       gaps_json(&report->processes.gaps), "command",
					       text_or_null(report->processes.command), "left_out",
					       filter_json(&report->processes), "costly_marks",
					       costly_json(report)));
	fputs("{\n  ", out);
	json_dumpf(head, out, JSON_EMBED | JSON_REAL_PRECISION(6));
	json_decref(head);
	fputs(",\n  \"functions\": [", out);
	for (size_t i = 1; i < report->profile.figures.count; i++) {
		if (!report->profile.figures.items[i].hidden)
			put_row(out, function_row(report, &report->profile.figures.items[i]),
				shown++);
	}
	fputs("\n  ],\n  \"threads\": [", out);
	for (size_t i = 1; i < report->processes.threads.count; i++)
		put_row(out, thread_row(report, &report->processes.threads.items[i]), i - 1);
	fputs("\n  ],\n  \"tree\": [", out);
	shown = 0;
	for (size_t i = 1; i < report->profile.nodes.count; i++) {
		const struct node *node = &report->profile.nodes.items[i];

		rows[i] = shown;
		if (!node->hidden)
			put_row(out, node_row(report, node, rows[node->parent]), shown++);
	}
	free(rows);
	fputs("\n  ]\n}\n", out);
}
