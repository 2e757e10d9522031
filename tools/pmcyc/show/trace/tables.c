// SPDX-License-Identifier: MIT
/* The reports for people. */
#include "report.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "distribution.h"
#include "events.h"
#include "pmcyc/show/common.h"
#include "trace/report/costly.h"

/* In the tree, deeper calls are not indented further. A narrow terminal has less room. */
#define DEEPEST_INDENT 40
#define COLUMNS_PER_INDENT 8

static void print_heading(FILE *out, const struct report *report)
{
	const struct replay *replay = &report->replay;

	print_wrapped(out, 0,
		      "%" PRIu64
		      " calls; source %s at %.0f MHz; %.0f cycles a call taken off for recording",
		      replay->calls, pmcyc_name_of((enum pmcyc_source)report->file.header.source),
		      replay->hz / 1e6, replay->overhead);
	if (replay->disturbed)
		print_wrapped(
			out, 2,
			"%" PRIu64
			" disturbed: the thread left its CPU. Times include that wait, and cycles do not.",
			replay->disturbed);
	if (replay->unfinished)
		print_wrapped(
			out, 2,
			"%" PRIu64
			" unfinished: the call never returned, and counts until its thread's last mark.",
			replay->unfinished);
	fputc('\n', out);
}

static void add_time(struct table *table, double ns, bool uncertain)
{
	table_cell(table, "%s%s", uncertain ? "~" : "", time_text(ns).text);
}

static void add_count(struct table *table, double count, bool uncertain)
{
	table_cell(table, "%s%s", uncertain ? "~" : "", count_text(count).text);
}

static void add_place(struct table *table, const struct function *function)
{
	if (function->kind != KIND_FUNCTION)
		table_cell(table, "%s", kind_name(function->kind));
	else if (function->file)
		table_cell(table, "%s:%d",
			   tables_are_wide ? function->file : basename(function->file),
			   function->line);
	else
		table_cell(table, "%s", "");
}

static void print_costly_marks(FILE *out, const struct report *report)
{
	struct costly costly = find_costly(report);
	struct table table = { .indent = 2 };

	if (costly.count) {
		fputs("\nRecording cost most in these functions:\n", out);
		table_column(&table, "function", COLUMN_FUNCTION, RANK_ALWAYS);
		table_column(&table, "calls", COLUMN_NUMBER, RANK_ALWAYS);
		table_column(&table, "cycles of recording", COLUMN_NUMBER, RANK_ALWAYS);
		for (size_t i = 0; i < costly.count; i++) {
			table_cell(&table, "%s", costly.functions[i].name);
			add_count(&table, (double)costly.functions[i].calls, false);
			add_count(&table, costly.functions[i].cycles, false);
		}
		table_print(&table, out);
	}
	if (costly.gcc_option)
		print_wrapped(
			out, 2,
			"To remove that cost, build with clang's -finstrument-functions-after-inlining, or with gcc's %s",
			costly.gcc_option);
	if (costly.record_option)
		print_wrapped(out, 2, "%s: pmcyc record %s",
			      costly.functions[0].patched ? "To leave them unpatched" :
							    "To keep them out of the trace alone",
			      costly.record_option);
	costly_free(&costly);
}

static void print_legend(FILE *out, const struct report *report, bool any_uncertain)
{
	if (any_uncertain) {
		fputc('\n', out);
		print_wrapped(out, 2, "~ %s", UNCERTAIN_LEGEND);
	}
	print_costly_marks(out, report);
}

static void add_flat_columns(struct table *table)
{
	static const int percentile_ranks[PERCENTILES] = { RANK_ALWAYS, 4, RANK_ALWAYS, 3 };

	table_column(table, "function", COLUMN_FUNCTION, RANK_ALWAYS);
	table_column(table, "calls", COLUMN_NUMBER, RANK_ALWAYS);
	table_column(table, "self", COLUMN_NUMBER, RANK_ALWAYS);
	table_column(table, "total", COLUMN_NUMBER, 1);
	table_column(table, "cycles", COLUMN_NUMBER, RANK_ALWAYS);
	for (size_t i = 0; i < PERCENTILES; i++)
		table_column(table, percentiles[i].label, COLUMN_NUMBER, percentile_ranks[i]);
	table_column(table, "max", COLUMN_NUMBER, 2);
	table_column(table, "min cycles", COLUMN_NUMBER, RANK_WIDE);
	table_column(table, "max cycles", COLUMN_NUMBER, RANK_WIDE);
	table_column(table, "self cycles", COLUMN_NUMBER, RANK_WIDE);
	table_column(table, "raw self", COLUMN_NUMBER, RANK_WIDE);
	table_column(table, "total cycles", COLUMN_NUMBER, RANK_WIDE);
	table_column(table, "raw total", COLUMN_NUMBER, RANK_WIDE);
	table_column(table, "disturbed", COLUMN_NUMBER, RANK_WIDE);
	table_column(table, "unfinished", COLUMN_NUMBER, RANK_WIDE);
	table_column(table, "source", COLUMN_TEXT, 5);
}

/* If a function's total is uncertain, so is every figure of its single calls. */
static void add_flat_row(struct table *table, const struct report *report, const struct figures *f,
			 double all_cycles)
{
	const struct function *function = &report->processes.functions.items[f->function];
	const bool self_is_uncertain = is_uncertain(f->self_cycles, f->self_measured);
	const bool uncertain = is_uncertain(f->total_cycles, f->total_measured);

	table_cell(table, "%s", function->name ?: "");
	add_count(table, (double)f->calls, false);
	table_cell(table, "%s%.1f%%", self_is_uncertain ? "~" : "",
		   all_cycles > 0 ? 100 * f->self_cycles / all_cycles : 0);
	add_time(table, f->total_ns, uncertain);
	add_count(table, (double)figures_median(f), uncertain);
	for (size_t i = 0; i < PERCENTILES; i++)
		add_time(table, (double)spread_percentile(&f->times, percentiles[i].percent),
			 uncertain);
	add_time(table, (double)f->times.max, uncertain);
	add_count(table, (double)f->cycles.min, uncertain);
	add_count(table, (double)f->cycles.max, uncertain);
	add_count(table, f->self_cycles, self_is_uncertain);
	add_count(table, f->self_measured, false);
	add_count(table, f->total_cycles, uncertain);
	add_count(table, f->total_measured, false);
	table_cell(table, "%.0" PRIu64, f->disturbed);
	table_cell(table, "%.0" PRIu64, f->unfinished);
	add_place(table, function);
}

void show_flat(FILE *out, const void *data)
{
	const struct report *report = data;
	struct table table = { 0 };
	bool any_uncertain = false;
	uint32_t thread = 0;
	struct label label;
	double all = 0;

	array_for_each(f, report->profile.figures)
		all += f->self_cycles;
	print_heading(out, report);
	add_flat_columns(&table);
	array_for_each(f, report->profile.figures) {
		if (f == report->profile.figures.items || f->hidden)
			continue;
		if (f->thread != thread) {
			table_line(&table, "%s", "");
			table_line(&table, "Thread %s of process %" PRIu32,
				   thread_name(report, f->thread, &label),
				   report->processes.threads.items[f->thread].pid);
		}
		add_flat_row(&table, report, f, all);
		any_uncertain |= IS_UNCERTAIN(f);
		thread = f->thread;
	}
	table_print(&table, out);
	fputc('\n', out);
	print_wrapped(
		out, 0,
		"self: the function's share of all cycles, without its callees. total: the time of all its calls. cycles: those of its median call. p50 to max: the time of one call.%s",
		tables_are_wide ? " raw: the cycles with the cost of recording still in them." :
				  "");
	any_uncertain |= print_function_events(out, report);
	print_legend(out, report, any_uncertain);
}

static void add_tree_row(struct table *table, const struct report *report, const struct node *node,
			 size_t deepest)
{
	const bool uncertain = is_uncertain(node->total_cycles, node->total_measured);
	const double all = report->profile.nodes.items[0].total_cycles;
	const int indent = 2 * (int)(MIN(node->depth, deepest) - 1);
	struct label label;

	if (node->depth > deepest)
		table_cell(table, "%*s%" PRIu32 ": %s", indent, "", node->depth,
			   node_name(report, node, &label));
	else
		table_cell(table, "%*s%s", indent, "", node_name(report, node, &label));
	add_count(table, (double)node->calls, false);
	table_cell(table, "%s%.1f%%", uncertain ? "~" : "",
		   all > 0 ? 100 * node->total_cycles / all : 0);
	add_time(table, node->total_ns, uncertain);
	add_count(table, node->total_cycles, uncertain);
	add_count(table, node->total_measured, false);
	add_count(table, node->self_cycles, is_uncertain(node->self_cycles, node->self_measured));
	add_count(table, node->self_measured, false);
	table_cell(table, "%.0" PRIu64, node->disturbed);
	add_place(table, &report->processes.functions.items[node->function]);
}

void show_tree(FILE *out, const void *data)
{
	const size_t deepest = MAX(MIN(output_width(out) / COLUMNS_PER_INDENT, DEEPEST_INDENT), 1);
	const struct report *report = data;
	struct table table = { 0 };
	bool any_uncertain = false;

	print_heading(out, report);
	table_column(&table, "call path", COLUMN_FUNCTION, RANK_ALWAYS);
	table_column(&table, "calls", COLUMN_NUMBER, RANK_ALWAYS);
	table_column(&table, "share", COLUMN_NUMBER, RANK_ALWAYS);
	table_column(&table, "time", COLUMN_NUMBER, RANK_ALWAYS);
	table_column(&table, "cycles", COLUMN_NUMBER, RANK_ALWAYS);
	table_column(&table, "raw cycles", COLUMN_NUMBER, RANK_WIDE);
	table_column(&table, "self", COLUMN_NUMBER, RANK_ALWAYS);
	table_column(&table, "raw self", COLUMN_NUMBER, RANK_WIDE);
	table_column(&table, "disturbed", COLUMN_NUMBER, RANK_WIDE);
	table_column(&table, "source", COLUMN_TEXT, RANK_WIDE);
	for (uint32_t i = 0; (i = profile_next_node(&report->profile, i));) {
		add_tree_row(&table, report, &report->profile.nodes.items[i], deepest);
		any_uncertain |= IS_UNCERTAIN(&report->profile.nodes.items[i]);
	}
	table_print(&table, out);
	fputc('\n', out);
	print_wrapped(
		out, 0,
		"share, time and cycles: of all calls on that path, with their callees. self: the cycles without the callees.");
	print_legend(out, report, any_uncertain);
}
