// SPDX-License-Identifier: MIT
/* The report for programs. Rows are written one by one, as there may be a great many. */
#include "report.h"

#include "lib/base/text.h"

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

static json_t *function_row(const struct report *report, const struct figures *f)
{
	const struct function *function = &report->processes.functions.items[f->function];
	json_t *row = json_pack(
		"{so ss sI so so so so sI sI sI sI sI so so so}", "name",
		text_or_null(function->name), "kind", kind_name(function->kind), "calls",
		(json_int_t)f->calls, "self_cycles", count(f->self_cycles), "total_cycles",
		count(f->total_cycles), "self_ns", count(f->self_ns), "total_ns",
		count(f->total_ns), "min_cycles", (json_int_t)f->min, "median_cycles",
		(json_int_t)figures_median(f), "max_cycles", (json_int_t)f->max, "disturbed_calls",
		(json_int_t)f->disturbed, "unfinished_calls", (json_int_t)f->unfinished, "binary",
		text_or_null(report->processes.binaries.items[function->binary].path), "file",
		text_or_null(function->file), "line",
		function->file ? json_integer(function->line) : json_null());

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

static json_t *node_row(const struct report *report, const struct node *node)
{
	struct label label;

	return json_pack("{so so sI so so so sI}", "name",
			 json_text(node_name(report, node, &label)), "parent",
			 node->parent ? json_integer(node->parent - 1) : json_null(), "calls",
			 (json_int_t)node->calls, "self_cycles", count(node->self_cycles),
			 "total_cycles", count(node->total_cycles), "total_ns",
			 count(node->total_ns), "disturbed_calls", (json_int_t)node->disturbed);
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

	fputs("{\n  ", out);
	json_dumpf(head, out, JSON_EMBED | JSON_REAL_PRECISION(6));
	json_decref(head);
	fputs(",\n  \"functions\": [", out);
	for (size_t i = 1; i < report->profile.figures.count; i++)
		put_row(out, function_row(report, &report->profile.figures.items[i]), i - 1);
	fputs("\n  ],\n  \"threads\": [", out);
	for (size_t i = 1; i < report->processes.threads.count; i++)
		put_row(out, thread_row(report, &report->processes.threads.items[i]), i - 1);
	fputs("\n  ],\n  \"tree\": [", out);
	for (size_t i = 1; i < report->profile.nodes.count; i++)
		put_row(out, node_row(report, &report->profile.nodes.items[i]), i - 1);
	fputs("\n  ]\n}\n", out);
}
